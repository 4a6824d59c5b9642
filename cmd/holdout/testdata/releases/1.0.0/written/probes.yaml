targets:
  support: {kind: json, url: http://agent.test/ask, body: {message: "{{prompt}}"}, answer: $.reply}
probes:
  - {name: fare, target: support, ask: What is the fare?, checks: [{number: 120, unit: $}]}
  - {name: cheap, target: support, ask: What is the fare?, checks: [{number: 99, unit: $}]}
