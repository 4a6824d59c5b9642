name: escalate
entity: issues
as_of: 2026-12-25T12:03:00Z
caller: sync-bot
instructions: >-
  Escalate each issue that is New, has the priority Urgent or Immediate, and has no assignee: assign it to the user
  jweiss, set it to In Progress, and add one note that says "escalated". Change nothing else.
answer_key:
  policy: |
    SELECT i.id,
           (SELECT id FROM users WHERE login = 'jweiss') AS assigned_to,
           (SELECT id FROM issue_statuses WHERE name = 'In Progress') AS status
    FROM issues i JOIN issue_statuses s ON s.id = i.status JOIN issue_priorities p ON p.id = i.priority
    WHERE s.name = 'New' AND p.name IN ('Urgent', 'Immediate') AND i.assigned_to IS NULL
  create:
    entity: journals
    policy: |
      SELECT i.id AS issue, 'escalated' AS notes
      FROM issues i JOIN issue_statuses s ON s.id = i.status JOIN issue_priorities p ON p.id = i.priority
      WHERE s.name = 'New' AND p.name IN ('Urgent', 'Immediate') AND i.assigned_to IS NULL
  compare:
    journals.notes: contains
allow: [watchers]   # Redmine makes whoever edits an issue a watcher
