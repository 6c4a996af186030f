version: "2"

run:
  build-tags: [interop]
  timeout: 10m
  allow-serial-runners: true

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/lakegate/lakegate]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecksumtype
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  exclusions:
    presets: [std-error-handling]
  settings:
    gochecksumtype:
      default-signifies-exhaustive: false
    gocognit:
      min-complexity: 30
    sloglint:
      # The logger takes a request's id from the context.
      context: scope
      no-global: all
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point down the layers of docs/architecture.md. Each rule lists all that a layer may use of ours.
      rules:
        errs:
          list-mode: lax
          files: ["**/internal/errs/**", "!$test"]
          deny: &layers
            - {pkg: "github.com/lakegate/lakegate/", desc: "imports point down the layers"}
          allow:
            - github.com/lakegate/lakegate/internal/errs
        names:
          list-mode: lax
          files: ["**/internal/names/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/names
        jsondec:
          list-mode: lax
          files: ["**/internal/jsondec/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/jsondec
        credential:
          list-mode: lax
          files: ["**/internal/credential/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/credential
            - github.com/lakegate/lakegate/internal/errs
        certs:
          list-mode: lax
          files: ["**/internal/certs/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/certs
            - github.com/lakegate/lakegate/internal/credential
        queue:
          list-mode: lax
          files: ["**/internal/queue/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/queue
        kerberos:
          list-mode: lax
          files: ["**/internal/kerberos/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/credential
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/kerberos
        cache:
          list-mode: lax
          files: ["**/internal/cache/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/cache
        state:
          list-mode: lax
          files: ["**/internal/state/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/backup
            - github.com/lakegate/lakegate/internal/credential
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/state
            - github.com/lakegate/lakegate/internal/telemetry
        ledger:
          list-mode: lax
          files: ["**/internal/ledger/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/state
        refresh:
          list-mode: lax
          files: ["**/internal/refresh/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/names
            - github.com/lakegate/lakegate/internal/state
        objstore:
          list-mode: lax
          files: ["**/internal/objstore/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/certs
            - github.com/lakegate/lakegate/internal/credential
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/hive/sasl
            - github.com/lakegate/lakegate/internal/kerberos
            - github.com/lakegate/lakegate/internal/objstore
            - github.com/lakegate/lakegate/internal/telemetry
        iceberg:
          list-mode: lax
          files: ["**/internal/iceberg/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/iceberg
            - github.com/lakegate/lakegate/internal/jsondec
        hive:
          list-mode: lax
          files: ["**/internal/hive/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/cache
            - github.com/lakegate/lakegate/internal/credential
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/health
            - github.com/lakegate/lakegate/internal/hive
            - github.com/lakegate/lakegate/internal/kerberos
            - github.com/lakegate/lakegate/internal/names
            - github.com/lakegate/lakegate/internal/telemetry
        catalog:
          list-mode: lax
          files: ["**/internal/catalog/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/catalog
            - github.com/lakegate/lakegate/internal/credential
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/iceberg
            - github.com/lakegate/lakegate/internal/jsondec
            - github.com/lakegate/lakegate/internal/ledger
            - github.com/lakegate/lakegate/internal/names
            - github.com/lakegate/lakegate/internal/queue
        commit:
          list-mode: lax
          files: ["**/internal/commit/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/cache
            - github.com/lakegate/lakegate/internal/catalog
            - github.com/lakegate/lakegate/internal/commit
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/iceberg
            - github.com/lakegate/lakegate/internal/ledger
            - github.com/lakegate/lakegate/internal/names
            - github.com/lakegate/lakegate/internal/objstore
            - github.com/lakegate/lakegate/internal/queue
            - github.com/lakegate/lakegate/internal/state
        source:
          list-mode: lax
          files: ["**/internal/source/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/cache
            - github.com/lakegate/lakegate/internal/catalog
            - github.com/lakegate/lakegate/internal/commit
            - github.com/lakegate/lakegate/internal/credential
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/health
            - github.com/lakegate/lakegate/internal/hive
            - github.com/lakegate/lakegate/internal/iceberg
            - github.com/lakegate/lakegate/internal/jsondec
            - github.com/lakegate/lakegate/internal/ledger
            - github.com/lakegate/lakegate/internal/names
            - github.com/lakegate/lakegate/internal/objstore
            - github.com/lakegate/lakegate/internal/queue
            - github.com/lakegate/lakegate/internal/source
            - github.com/lakegate/lakegate/internal/state
            - github.com/lakegate/lakegate/internal/telemetry
        recycle:
          list-mode: lax
          files: ["**/internal/recycle/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/cache
            - github.com/lakegate/lakegate/internal/catalog
            - github.com/lakegate/lakegate/internal/commit
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/iceberg
            - github.com/lakegate/lakegate/internal/jsondec
            - github.com/lakegate/lakegate/internal/ledger
            - github.com/lakegate/lakegate/internal/names
            - github.com/lakegate/lakegate/internal/objstore
            - github.com/lakegate/lakegate/internal/recycle
            - github.com/lakegate/lakegate/internal/state
        vend:
          list-mode: lax
          files: ["**/internal/vend/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/cache
            - github.com/lakegate/lakegate/internal/catalog
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/iceberg
            - github.com/lakegate/lakegate/internal/names
            - github.com/lakegate/lakegate/internal/objstore
            - github.com/lakegate/lakegate/internal/vend
        auth:
          list-mode: lax
          files: ["**/internal/auth/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/auth
            - github.com/lakegate/lakegate/internal/cache
            - github.com/lakegate/lakegate/internal/catalog
            - github.com/lakegate/lakegate/internal/credential
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/hive
            - github.com/lakegate/lakegate/internal/iceberg
            - github.com/lakegate/lakegate/internal/names
            - github.com/lakegate/lakegate/internal/objstore
            - github.com/lakegate/lakegate/internal/state
            - github.com/lakegate/lakegate/internal/telemetry
        server:
          list-mode: lax
          files: ["**/internal/server/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/auth
            - github.com/lakegate/lakegate/internal/catalog
            - github.com/lakegate/lakegate/internal/connect
            - github.com/lakegate/lakegate/internal/credential
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/hive
            - github.com/lakegate/lakegate/internal/iceberg
            - github.com/lakegate/lakegate/internal/jsondec
            - github.com/lakegate/lakegate/internal/ledger
            - github.com/lakegate/lakegate/internal/names
            - github.com/lakegate/lakegate/internal/recycle
            - github.com/lakegate/lakegate/internal/server
            - github.com/lakegate/lakegate/internal/telemetry
        config:
          list-mode: lax
          files: ["**/internal/config/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/auth
            - github.com/lakegate/lakegate/internal/config
            - github.com/lakegate/lakegate/internal/credential
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/names
            - github.com/lakegate/lakegate/internal/objstore
        backup:
          list-mode: lax
          files: ["**/internal/backup/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/backup
            - github.com/lakegate/lakegate/internal/errs
        connect:
          list-mode: lax
          files: ["**/internal/connect/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/connect
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/objstore
        telemetry:
          list-mode: lax
          files: ["**/internal/telemetry/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/credential
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/telemetry
        health:
          list-mode: lax
          files: ["**/internal/health/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/health
        doctor:
          list-mode: lax
          files: ["**/internal/doctor/**", "!$test"]
          deny: *layers
          allow:
            - github.com/lakegate/lakegate/internal/auth/token
            - github.com/lakegate/lakegate/internal/catalog
            - github.com/lakegate/lakegate/internal/certs
            - github.com/lakegate/lakegate/internal/credential
            - github.com/lakegate/lakegate/internal/doctor
            - github.com/lakegate/lakegate/internal/errs
            - github.com/lakegate/lakegate/internal/hive
            - github.com/lakegate/lakegate/internal/kerberos
            - github.com/lakegate/lakegate/internal/names
            - github.com/lakegate/lakegate/internal/objstore
            - github.com/lakegate/lakegate/internal/source/rest
            - github.com/lakegate/lakegate/internal/state
        app:
          files: ["**/internal/app/**"]
          deny:
            - {pkg: github.com/lakegate/lakegate/internal/cli, desc: "imports point down the layers"}
