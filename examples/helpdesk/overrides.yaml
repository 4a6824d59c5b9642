# In the ServiceNow log, an incident's first row already holds its final closed_code and resolved_by.
# This keeps both empty until the incident is resolved or closed.
#
#     holdout infer --overrides examples/helpdesk/overrides.yaml
entities:
  - name: incident
    fields:
      - name: closed_code
        hidden_until: [resolved_at, closed_at]
      - name: resolved_by
        hidden_until: [resolved_at, closed_at]
