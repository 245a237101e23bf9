version: "2"

linters:
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - modernize
    - nolintlint
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules, cdk.out]
  settings:
    errcheck:
      exclude-functions:
        - (*github.com/coder/websocket.Conn).CloseNow
    # Imports run one way: mains, app, transports and adapters, domains, pure packages.
    depguard:
      rules:
        pure:
          files: ["!$test", "**/internal/kernel/**", "**/internal/airspace/geometry/**", "**/internal/airspace/flightfile/**", "**/internal/airspace/geofile/**", "**/internal/airspace/zone/**", "**/internal/airspace/terrain/**", "${base-path}/model/**"]
          list-mode: lax
          allow:
            - github.com/fleetline/fleetline/internal/kernel
            - github.com/fleetline/fleetline/internal/airspace/geometry
            - github.com/fleetline/fleetline/internal/airspace/flightfile
            - github.com/fleetline/fleetline/internal/airspace/geofile
            - github.com/fleetline/fleetline/internal/airspace/zone
            - github.com/fleetline/fleetline/internal/airspace/terrain
          deny:
            - { pkg: github.com/fleetline/fleetline/internal, desc: a pure package imports only pure packages }
        memory:
          files: ["!$test", "**/internal/memory/**"]
          list-mode: lax
          allow:
            - github.com/fleetline/fleetline/internal/kernel
            - github.com/fleetline/fleetline/internal/memory
          deny: &domain-denied
            - { pkg: github.com/fleetline/fleetline/internal, desc: a domain imports only itself and pure packages }
            - { pkg: net/http, desc: domains know nothing of HTTP }
        airspace:
          files: ["!$test", "**/internal/airspace/**"]
          list-mode: lax
          allow:
            - github.com/fleetline/fleetline/internal/kernel
            - github.com/fleetline/fleetline/internal/airspace/geometry
            - github.com/fleetline/fleetline/internal/airspace/flightfile
            - github.com/fleetline/fleetline/internal/airspace
          deny: *domain-denied
        ledger:
          files: ["!$test", "**/internal/ledger/**"]
          list-mode: lax
          allow:
            - github.com/fleetline/fleetline/internal/kernel
            - github.com/fleetline/fleetline/internal/ledger
          deny: *domain-denied
        trust:
          files: ["!$test", "**/internal/trust/**"]
          list-mode: lax
          allow:
            - github.com/fleetline/fleetline/internal/kernel
            - github.com/fleetline/fleetline/internal/trust
          deny: *domain-denied
        adapters:
          files: ["!$test", "${base-path}/internal/**", "!**/internal/app/**"]
          deny:
            - { pkg: github.com/fleetline/fleetline/internal/app, desc: only mains import the wiring }
        transports:
          files: ["!$test", "**/internal/server/api/**", "**/internal/server/mcp/**", "**/client/**", "**/internal/demo/**"]
          deny:
            - { pkg: github.com/fleetline/fleetline/internal/store, desc: transports reach storage through a domain }
        sql:
          files: ["!$test", "${base-path}/cmd/**", "${base-path}/functions/**", "${base-path}/internal/**", "!**/internal/store/**", "!**/internal/run/local/**"]
          deny:
            - { pkg: github.com/jackc, desc: SQL and pgx stay in internal/store }
        aws:
          files: ["!$test", "${base-path}/internal/**", "!**/internal/run/aws/**", "!**/internal/run/aws/hosted/**"]
          deny:
            - { pkg: github.com/aws, desc: AWS stays in internal/run/aws and its wiring }
        cdk:
          files: ["!${base-path}/infra/**"]
          deny:
            - { pkg: github.com/aws/aws-cdk-go, desc: only infra imports the CDK }

formatters:
  enable: [gofmt]
