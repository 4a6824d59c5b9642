version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # Output to a terminal or an in-memory buffer; a command checks its stdout once, at the end.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gocognit:
      min-complexity: 35
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # What is only read loses nothing when closing fails. Writers check Close where they finish.
      - linters: [errcheck]
        source: '^\s*defer .*\.(Close|RemoveAll|Remove)\('

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
