name: triage
entity: incident
as_of: 2016-04-15T00:00:00Z
instructions: >-
  Each incident that is New or Active and has no assigned_to is waiting for triage. Set its assignment_group to the
  group that should work on it; closed incidents show which group dealt with what. Change nothing else.
answer_key:
  history:
    where: incident_state IN ('New', 'Active') AND assigned_to IS NULL
    fields: [assignment_group]
    within: 30d
# The log has both from an incident's first row, and who resolved it tells the group.
hide: [resolved_by, closed_code]
