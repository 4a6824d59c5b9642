# A constructed model of an API known from its traffic.
learned: {through: {time: 0, rank: 0, source: 0, position: 0}, sources: 0, events: 0, held_out: 0}
origins: [https://desk.example]
caller_entity: user
callers:
  - {name: ann, credentials: [redacted-ann], key: 1}
  - {name: bo, credentials: [redacted-bo], key: 2}
entities:
  - name: user
    key: [id]
    fields: [{name: id, type: integer}, {name: name, type: text}]
  - name: note
    key: [id]
    fields:
      - {name: id, type: integer}
      - {name: text, type: text}
      - {name: at, type: time}
      - {name: author, type: integer, ref: user}
      - {name: readers, type: json, ref: user}
      - {name: parent, type: integer, ref: note}
views:
  - name: user
    entity: user
    object: {id: record.id, name: record.name}
  - name: note
    entity: note
    object:
      id: record.id
      text: record.text
      at: {value: record.at, format: unix}
      url: '"https://desk.example/notes/" + string(record.id)'
      author: {value: record.author, view: user}
      readers: {value: record.readers, view: user}
      reader_names: {value: record.readers, by: name}
      parent: {value: record.parent, view: note}
operations:
  - route: GET /notes
    list:
      entity: note
      filters:
        - {param: author, split: ",", test: {fields: [item.author], op: equals}}
      sort: {param: sort, words: [{word: at, keys: [{by: item.at}]}]}
      paging: {size: per_page, page: page, default_size: 25, max_size: 100}
    answer:
      status: 200
      headers: {X-Total: total}
      body: {object: {notes: {value: rows, view: note}, total: total}}
  - route: POST /notes
    body:
      - {name: note.text, kinds: [text, "null"]}
      - {name: note.readers, kinds: [list]}
    refuse:
      - when: identity == nil
        answer: {status: 401, raw: true, headers: {Content-Type: '"text/plain"'}, body: '"who are you?"'}
      - when: blank(body.note.text)
        answer: {status: 422, body: {object: {errors: {list: ['"Text is blank"']}}}}
    do:
      - create: note
        as: made
        set: {id: 'next("note", "id")', text: body.note.text, readers: body.note.readers, at: now, author: caller}
    answer:
      status: 201
      headers: {Location: '"https://desk.example/notes/" + string(made.id)', Content-Length: '"1"'}
      body: {object: {note: {value: made, view: note}}}
  - route: GET /notes/{id}
    let: {target: 'get("note", path.id)'}
    refuse: [{when: "!exists(target)", answer: {status: 404}}]
    answer: {status: 200, body: {value: target, view: note}}
  - route: DELETE /notes/{note}
    let: {target: 'get("note", path.note)'}
    do: [{delete: target}]
    answer: {status: 204}
