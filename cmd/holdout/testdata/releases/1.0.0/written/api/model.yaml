# Written by `holdout infer`, which replaces it. Keep lasting changes in an overrides file.
learned:
  through: {time: 1798786965872177, rank: 2, source: 2, position: 9}
  sources: 2
  events: 9
  held_out: 3
  build: '7918175f2bd0089f'
origins: ['http://desk.test']
callers:
  - name: caller-1
    credentials: [redacted-8ac30ffaef9358b75392d1e9e6f8c326]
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
imports:
  - {source: contact, view: contact}
views:
  - name: contact
    entity: contact
    object:
      id: record.id
      name: record.name
      city: record.city
      same: record.same
      credit: record.credit
      vip: record.vip
      tags: record.tags
operations:
  - route: GET /contact/{contact}
    let:
      contact: get("contact", path.contact)
    refuse:
      - when: identity == nil
        uncovered: the answer to a caller without known credentials was never seen
      - when: number(path.contact) == nil
        uncovered: a record of contact was never named in that way here
      - when: '!exists(contact)'
        uncovered: the answer for a missing record of contact was never seen
    answer:
      status: 200
      headers:
        Content-Type: '"application/json"'
      body:
        value: contact
        view: contact
        support: {right: 6, of: 6}
  - route: PATCH /contact/{contact}
    body:
      - {name: city, kinds: [text]}
    let:
      contact: get("contact", path.contact)
    refuse:
      - when: identity == nil
        uncovered: the answer to a caller without known credentials was never seen
      - when: number(path.contact) == nil
        uncovered: a record of contact was never named in that way here
      - when: '!exists(contact)'
        uncovered: the answer for a missing record of contact was never seen
    do:
      - update: contact
        set:
          city: body.city
        support:
          city: {right: 3, of: 3}
    answer:
      status: 200
      headers:
        Content-Type: '"application/json"'
      body:
        value: contact
        view: contact
        support: {right: 3, of: 3}
