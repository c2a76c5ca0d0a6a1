version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
    depguard:
      # Imports point one way: cli → tui → client → model, and cli → server → pipeline → store → model.
      rules:
        model:
          files: ["**/internal/model/*.go"]
          deny:
            - { pkg: crowdpick/, desc: model imports nothing of ours }
        client:
          files: ["**/internal/client/*.go", "!$test"]
          deny:
            - { pkg: crowdpick/tui, desc: the console uses the client }
        console:
          files: ["**/tui/**", "**/internal/client/*.go", "!$test"]
          deny:
            - { pkg: crowdpick/server, desc: clients know only the HTTP API }
            - { pkg: crowdpick/pipeline, desc: clients know only the HTTP API }
            - { pkg: crowdpick/store, desc: clients know only the HTTP API }
            - { pkg: crowdpick/internal/cli$, desc: nothing imports the commands }
        server:
          files: ["**/server/**", "**/pipeline/**", "**/store/**", "!$test"]
          deny:
            - { pkg: crowdpick/tui, desc: the server has no screens }
            - { pkg: crowdpick/internal/cli, desc: the server is no client of itself }
        pipeline:
          files: ["**/pipeline/**", "**/store/**", "!$test"]
          deny:
            - { pkg: crowdpick/server, desc: the server wires the pipeline }
            - { pkg: github.com/gorilla/mux, desc: handlers live in server }
        store:
          files: ["**/store/**", "!$test"]
          deny:
            - { pkg: crowdpick/pipeline, desc: the pipeline uses the store }
        bbolt:
          files: ["$all", "!**/store/**"]
          deny:
            - { pkg: go.etcd.io/bbolt, desc: only store opens bbolt }
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [crowdpick]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
