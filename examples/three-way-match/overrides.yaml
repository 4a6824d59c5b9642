# The published data has no field for a verdict, so the copy gets one.
entities:
  - name: item
    fields:
      - {name: match, type: text}
