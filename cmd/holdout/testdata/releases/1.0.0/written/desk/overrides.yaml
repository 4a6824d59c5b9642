entities:
  - name: ticket
    fields: [{name: contact_id, ref: contact}]
