# Written by `holdout replay` for the calls that the copy couldn't answer. Copy what you need into
# your overrides, fill it in, and delete its "not filled in yet" refusal. See docs/overrides.md.
operations:
  # no operation is known
  #   as in GET /ticket/1 (recording of 127.0.0.1:43077:12)
  - route: GET /ticket/{id}
    refuse:
      - when: 'true'
        uncovered: not filled in yet
    answer:
      status: 200
      body:
        object:
          id: nil
          updated_at: nil
          updated_by: nil
          state: nil
          active: nil
          group: nil
          moves: nil
          contact_id: nil
          email: nil
