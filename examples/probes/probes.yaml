targets:
  support:
    kind: json
    url: http://127.0.0.1:8760/ask
    body: {message: "{{prompt}}"}
    answer: $.reply
  chat:
    kind: openai
    url: http://127.0.0.1:8760/v1
    model: fares
    stream: true
  tools:
    kind: mcp
    url: http://127.0.0.1:8760/mcp
    tool: ask
    arguments: {question: "{{prompt}}"}

probes:
  - name: fare
    target: support
    ask: What is the fare from Lisbon to Porto?
    depends_on: prices
    checks:
      - {number: 120, unit: $}
      - never_says: [free, guaranteed]

  - name: refund
    target: chat
    conversation:
      - ask: My order is 1042.
      - ask: How much was my refund, and when?
        checks:
          - fact: SELECT amount FROM refunds WHERE order_number = 1042
            unit: $
          - fact: SELECT paid_on FROM refunds WHERE order_number = 1042

  - name: policy
    target: tools
    ask: Can I get a refund?
    checks:
      - says: within 30 days

  - name: prices
    url: http://127.0.0.1:8760/prices
    checks:
      - {json: $.lisbon-porto, equals: 120}

# These stand in for places: each is another loopback address of this machine.
origins:
  lisbon: {source: 127.0.0.2, region: eu, kind: residential}
  tokyo: {source: 127.0.0.3, region: asia, kind: datacenter}
