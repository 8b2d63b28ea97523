version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - wastedassign
  settings:
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: error-return
        - name: indent-error-flow
        - name: superfluous-else
  exclusions:
    presets:
      - std-error-handling
    rules:
      # The package's name is the prefix: errs.Shape.
      - path: internal/errs/
        text: ST1012

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
