# What the recording shows too seldom to learn, or only inside free text.
operations:
  # Adding an exclusive label, such as priority/high, removes the others of its scope.
  - route: POST /api/v1/repos/larkspur/{repo}/issues/{issue}/labels
    let:
      added: compact(union(get("labels", body.labels), lookup("labels", "name", body.labels, "repo", repo)))
    do:
      - update: issue
        set:
          labels: >-
            let scopes = map(filter(added, .exclusive), first(split(.name, "/")));
            sortBy(union(filter(old.labels, !.exclusive || first(split(.name, "/")) not in scopes), added), .name)

  # A comment that mentions #n touches issue n.
  - route: POST /api/v1/repos/larkspur/{repo}/issues/{issue}/comments
    do:
      - update: lookup("issues", "number", extract(body.body, "#([0-9]+)"), "repository", repo)
        set: {updated_at: now}
