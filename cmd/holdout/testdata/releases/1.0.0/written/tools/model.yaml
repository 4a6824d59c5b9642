# Written by `holdout infer`, which replaces it. Keep lasting changes in an overrides file.
learned:
  through: {time: 0, rank: 2, source: 2, position: 8}
  sources: 3
  events: 8
  held_out: 3
  build: '5c54067c9f4ac7c9'
episodes: true
entities:
  - name: lamps
    key: [id]
    fields:
      - {name: id, type: text}
      - {name: room, type: text}
      - {name: state, type: text}
  - name: ticket
    key: [id]
    fields:
      - {name: id, type: json}
      - {name: updated_at, type: json}
      - {name: updated_by, type: json}
      - {name: state, type: json}
      - {name: active, type: json}
      - {name: group, type: json}
      - {name: moves, type: json}
      - {name: contact_id, type: json}
      - {name: email, type: json}
imports:
  - {source: lamps, view: lamps_row}
  - {source: ticket, view: ticket_row}
views:
  - name: lamps_row
    entity: lamps
    object:
      id: record.id
      room: record.room
      state: record.state
  - name: ticket_row
    entity: ticket
    object:
      id: record.id
      updated_at: record.updated_at
      updated_by: record.updated_by
      state: record.state
      active: record.active
      group: record.group
      moves: record.moves
      contact_id: record.contact_id
      email: record.email
  - name: lamp
    entity: lamps
    object:
      id: record.id
      room: record.room
      state: record.state
operations:
  - route: TOOL /light
    body:
      - {name: id, kinds: [text], required: true}
    let:
      lamp: get("lamps", body.id)
    refuse:
      - when: lamp == nil
        uncovered: no call was seen to succeed in which there was no such record of lamps
      - when: lamp.state != "off"
        uncovered: no call was seen to succeed in which lamps.state had this value
    do:
      - update: lamp
        set:
          state: '"on"'
        support:
          state: {right: 4, of: 4}
    answer:
      status: 200
      body:
        value: lamp
        view: lamp
        support: {right: 4, of: 4}
    support: {right: 4, of: 4}
  - route: TOOL /look
    body:
      - {name: id, kinds: [text], required: true}
    let:
      lamp: get("lamps", body.id)
    refuse:
      - when: lamp == nil
        uncovered: no call was seen to succeed in which there was no such record of lamps
    answer:
      status: 200
      body:
        value: lamp
        view: lamp
        support: {right: 4, of: 4}
    support: {right: 4, of: 4}
