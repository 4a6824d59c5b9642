name: task-c2
entity: "lamps"
as_of: 2025-02-20T09:00:00Z
instructions: "Task: c2\n\nLight the attic."
answer_key:
  calls:
    - name: "look"
      arguments: {"id":"lamp_b"}
    - name: "light"
      arguments: {"id":"lamp_b"}
