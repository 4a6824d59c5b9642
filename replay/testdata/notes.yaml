# A small API: notes, whose numbers have gaps, and boards, whose keys are UUIDs.
learned:
  through: {time: 1700000002000000, rank: 2, source: 1, position: 2}
  sources: 1
  events: 3
  held_out: 0
origins: ['http://real.test']
entities:
  - name: note
    key: [id]
    unforeseeable: true
    fields:
      - {name: id, type: integer}
      - {name: text, type: text}
      - {name: made, type: time, role: derived}
      - {name: etag, type: text, role: derived, unforeseeable: true}
    rules:
      - {field: id, kind: default, value: 'next("note", "id")'}
      - {field: made, kind: stamp, when: created, value: now}
      - {field: etag, kind: stamp, value: uuid()}
  - name: board
    key: [id]
    unforeseeable: true
    fields:
      - {name: id, type: text}
    rules:
      - {field: id, kind: default, value: uuid()}
views:
  - name: note
    entity: note
    object:
      id: record.id
      text: record.text
      made: {value: record.made, format: '2006-01-02T15:04:05Z07:00'}
      etag: record.etag
      link: '"http://real.test/notes#note-" + string(record.id)'
  - name: board
    entity: board
    object:
      id: record.id
      url: '"http://real.test/boards/" + record.id'
operations:
  - route: POST /notes
    body: [{name: text}]
    do: [{create: note, as: target, set: {text: body.text}}]
    answer:
      status: 201
      headers:
        Location: '"http://real.test/notes/" + string(target.id)'
      body: {value: target, view: note}
  - route: 'GET /notes/{id}'
    let: {target: 'get("note", path.id)'}
    refuse: [{when: '!exists(target)', answer: {status: 404}}]
    answer: {status: 200, body: {value: target, view: note}}
  - route: 'PUT /notes/{id}'
    body: [{name: text}]
    let: {target: 'get("note", path.id)'}
    do: [{update: target, set: {text: body.text}}]
    answer: {status: 204}
  - route: GET /notes
    list: {entity: note}
    answer:
      status: 200
      headers: {X-Total-Count: total}
      body: {value: rows, view: note}
  - route: POST /boards
    do: [{create: board, as: target}]
    answer: {status: 201, body: {value: target, view: board}}
  - route: 'GET /boards/{id}'
    let: {target: 'get("board", path.id)'}
    refuse: [{when: '!exists(target)', answer: {status: 404}}]
    answer: {status: 200, body: {value: target, view: board}}
  - route: GET /me
    answer: {status: 200, body: {object: {token: '"redacted-1"'}}}
