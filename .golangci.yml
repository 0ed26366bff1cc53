version: "2"

run:
  build-tags: [compat, suite]

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - godox
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    gocognit:
      min-complexity: 30
    misspell:
      # The protocol's own spelling.
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: file-length-limit
          arguments: [{max: 500}]
        - name: unused-parameter
          disabled: true
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      # An option of the JSON library that is newer than the linter.
      - {linters: [staticcheck], text: "unknown `embed` tag option"}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/mcpfront/mcpfront]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
