version: "2"

# The import rules are in tools/layers.
linters:
  enable:
    - copyloopvar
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

formatters:
  enable: [gofmt]
