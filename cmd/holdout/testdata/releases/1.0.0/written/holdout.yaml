format: 1
duties: [close.yaml]
agents:
  - {name: closer, command: [holdout, play, agent.json], version: v2}
confirm: false
alerts:
  - {url_env: HOOK}
