name: task-c3
entity: "lamps"
as_of: 2025-02-20T09:00:00Z
instructions: "Task: c3\n\nLight the shed."
answer_key:
  calls:
    - name: "look"
      arguments: {"id":"lamp_c"}
    - name: "light"
      arguments: {"id":"lamp_c"}
