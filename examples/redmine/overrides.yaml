# What the recording shows too seldom to learn, and one route that it lacks.
operations:
  - route: PUT /issues/{issue}.json
    do:
      - update: issue
        set:
          # A Developer can't reject or reopen, and nobody can close an issue that an open one blocks.
          status: >-
            let wanted = get("issue_statuses", body.issue.status_id);
            let developer = "Developer" in lookup("memberships", "user", caller, "project", record.project).roles.name;
            let blocked = any(where("relations", "issue_to_id", record), .relation_type == "blocks" && !.issue_id.status.is_closed);
            developer && (wanted.name == "Rejected" || old.status.is_closed) || blocked && wanted.is_closed ? absent : wanted
          # Whoever leaves a journal entry starts to watch, if they may.
          watchers:
            when: (changed(record) || !blank(body.issue.notes)) && identity != "osmirnov"
            value: union(old.watchers, caller)

  # Both issues get a journal entry, under mirrored names.
  - route: POST /issues/{issue}/relations.json
    do:
      replace:
        - create: relations
          as: relation
          set:
            id: next("relations", "id")
            issue_id: 'body.relation.relation_type == "relates" ? min(issue, get("issues", body.relation.issue_to_id)) : issue'
            issue_to_id: first(without([issue, get("issues", body.relation.issue_to_id)], record.issue_id))
            relation_type: body.relation.relation_type
            delay: nil
        - each: '[relation.issue_id, relation.issue_to_id]'
          create: journals
          set:
            id: next("journals", "id")
            issue: item
            user: caller
            notes: '""'
            created_on: now
            private_notes: 'false'
            details: >-
              let near = item == relation.issue_id;
              [{property: "relation", old_value: nil, new_value: string(near ? relation.issue_to_id : relation.issue_id),
              name: near ? relation.relation_type : {blocks: "blocked", duplicates: "duplicated", relates: "relates"}[relation.relation_type]}]
        - when: identity != "osmirnov"
          update: '[relation.issue_id, relation.issue_to_id]'
          set: {watchers: 'union(old.watchers, caller)'}

  - route: DELETE /relations/{relation}.json
    do:
      replace:
        - each: '[relation.issue_id, relation.issue_to_id]'
          create: journals
          set:
            id: next("journals", "id")
            issue: item
            user: caller
            notes: '""'
            created_on: now
            private_notes: 'false'
            details: >-
              let near = item == relation.issue_id;
              [{property: "relation", new_value: nil, old_value: string(near ? relation.issue_to_id : relation.issue_id),
              name: near ? relation.relation_type : {blocks: "blocked", duplicates: "duplicated", relates: "relates"}[relation.relation_type]}]
        - delete: relation

  # python-redmine creates issues through this route.
  - route: POST /projects/{project}/issues.json
    let:
      project: get("projects", path.project) ?? lookup("projects", "identifier", path.project)
    forward:
      to: POST /issues.json
      body: '{issue: with(body.issue, "project_id", project)}'
