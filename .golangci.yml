version: "2"

linters:
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - exhaustive
    - gocritic
    - gosec
    - intrange
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # Tests and the example command open the files and run the shells that they are given.
      - path: (_test\.go|^internal/testkit/|^examples/)
        linters: [gosec]
        text: G(204|304|703)
      # Tests have fake tokens, and pack small counts into small integers.
      - path: _test\.go
        linters: [gosec]
        text: G(101|115)

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/azuremachinepool/azure-machinepool]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
