name: task-c4
entity: "lamps"
as_of: 2025-02-20T09:00:00Z
instructions: "Task: c4\n\nLight the porch."
answer_key:
  calls:
    - name: "look"
      arguments: {"id":"lamp_d"}
    - name: "light"
      arguments: {"id":"lamp_d"}
