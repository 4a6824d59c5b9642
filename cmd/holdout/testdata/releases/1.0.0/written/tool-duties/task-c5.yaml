name: task-c5
entity: "lamps"
as_of: 2025-02-20T09:00:00Z
instructions: "Task: c5\n\nLight the hall."
answer_key:
  calls:
    - name: "look"
      arguments: {"id":"lamp_a"}
    - name: "light"
      arguments: {"id":"lamp_a"}
