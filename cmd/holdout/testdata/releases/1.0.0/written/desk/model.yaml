# Written by `holdout infer`, which replaces it. Keep lasting changes in an overrides file.
learned:
  through: {time: 1738146660000000, rank: 0, source: 1, position: 61}
  sources: 3
  events: 59
  held_out: 20
  build: '359f96152af0a672'
entities:
  - name: contact
    key: [id]
    fields:
      - {name: id, type: integer}
      - {name: name, type: text}
      - {name: city, type: text}
      - {name: same, type: text}
      - {name: credit, type: decimal}
      - {name: vip, type: boolean}
      - {name: tags, type: text}
    rules:
      - field: id
        kind: default
        value: next("contact", "id")
        support: {right: 5, of: 5}
  - name: ticket
    key: [id]
    time: updated_at
    actor: updated_by
    fields:
      - {name: id, type: integer}
      - {name: updated_at, type: time}
      - {name: updated_by, type: text}
      - {name: state, type: text}
      - {name: active, type: boolean, role: derived}
      - {name: group, type: text}
      - {name: moves, type: integer, role: derived}
      - {name: contact_id, type: integer, ref: contact}
      - {name: email, type: text}
    rules:
      - field: id
        kind: default
        value: next("ticket", "id")
        support: {right: 13, of: 13}
      - field: state
        kind: default
        value: '"new"'
        support: {right: 13, of: 13}
      - field: moves
        kind: default
        value: '0'
        support: {right: 13, of: 13}
      - field: active
        kind: function
        inputs: [state]
        table:
          - [closed, false]
          - [new, true]
          - [open, true]
          - [resolved, true]
        support: {right: 46, of: 46, baseline: 37}
      - field: moves
        kind: counter
        when: changed("group")
        support: {right: 46, of: 46, baseline: 29}
operations:
  - route: GET /contact
    list:
      entity: contact
      every_field: true
      sort:
        param: sort
      paging:
        size: limit
        default_size: 100
        max_size: 1000
        offset: offset
    answer:
      status: 200
      body:
        object:
          records: 'map(rows, fields(#))'
          total: total
  - route: GET /contact/{key}
    let:
      target: get("contact", path.key)
    refuse:
      - when: '!exists(target)'
        answer:
          status: 404
          body:
            object:
              error: '"there is no such record"'
    answer:
      status: 200
      body: fields(target)
  - route: POST /contact
    do:
      - create: contact
        as: target
        from: body
    answer:
      status: 201
      body: fields(target)
  - route: PATCH /contact/{key}
    let:
      target: get("contact", path.key)
    refuse:
      - when: '!exists(target)'
        answer:
          status: 404
          body:
            object:
              error: '"there is no such record"'
    do:
      - update: target
        from: body
    answer:
      status: 200
      body: fields(target)
  - route: DELETE /contact/{key}
    let:
      target: get("contact", path.key)
    refuse:
      - when: '!exists(target)'
        answer:
          status: 404
          body:
            object:
              error: '"there is no such record"'
    do:
      - delete: target
    answer:
      status: 204
  - route: POST /contact/{key}/merge
    body:
      - {name: into}
    let:
      target: get("contact", path.key)
      survivor: get("contact", body.into)
    refuse:
      - when: '!exists(target)'
        answer:
          status: 404
          body:
            object:
              error: '"there is no such record"'
      - when: len(list(survivor)) != 1 || !exists(survivor) || survivor != first(survivor)
        answer:
          status: 422
          body:
            object:
              error: '"\"into\" must be the key of a record that exists and has not been merged"'
      - when: survivor == target
        answer:
          status: 422
          body:
            object:
              error: '"a record can''t be merged into itself"'
    do:
      - merge: target
        into: survivor
    answer:
      status: 200
      body: fields(survivor)
  - route: GET /ticket
    list:
      entity: ticket
      every_field: true
      sort:
        param: sort
      paging:
        size: limit
        default_size: 100
        max_size: 1000
        offset: offset
    answer:
      status: 200
      body:
        object:
          records: 'map(rows, fields(#))'
          total: total
  - route: GET /ticket/{key}
    let:
      target: get("ticket", path.key)
    refuse:
      - when: '!exists(target)'
        answer:
          status: 404
          body:
            object:
              error: '"there is no such record"'
    answer:
      status: 200
      body: fields(target)
  - route: POST /ticket
    do:
      - create: ticket
        as: target
        from: body
    answer:
      status: 201
      body: fields(target)
  - route: PATCH /ticket/{key}
    let:
      target: get("ticket", path.key)
    refuse:
      - when: '!exists(target)'
        answer:
          status: 404
          body:
            object:
              error: '"there is no such record"'
    do:
      - update: target
        from: body
    answer:
      status: 200
      body: fields(target)
  - route: DELETE /ticket/{key}
    let:
      target: get("ticket", path.key)
    refuse:
      - when: '!exists(target)'
        answer:
          status: 404
          body:
            object:
              error: '"there is no such record"'
    do:
      - delete: target
    answer:
      status: 204
  - route: POST /ticket/{key}/merge
    body:
      - {name: into}
    let:
      target: get("ticket", path.key)
      survivor: get("ticket", body.into)
    refuse:
      - when: '!exists(target)'
        answer:
          status: 404
          body:
            object:
              error: '"there is no such record"'
      - when: len(list(survivor)) != 1 || !exists(survivor) || survivor != first(survivor)
        answer:
          status: 422
          body:
            object:
              error: '"\"into\" must be the key of a record that exists and has not been merged"'
      - when: survivor == target
        answer:
          status: 422
          body:
            object:
              error: '"a record can''t be merged into itself"'
    do:
      - merge: target
        into: survivor
    answer:
      status: 200
      body: fields(survivor)
