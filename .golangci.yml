version: "2"
run:
  build-tags: [release]
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, misspell, nilerr, noctx, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      # These add to an error in place, and return it only for chaining.
      exclude-functions: ["(*qz/internal/fault.Error).Show", "(*qz/internal/fault.Error).Advise", "(*qz/internal/fault.Error).At", "(*qz/internal/fault.Error).Because"]
  exclusions:
    rules:
      # Clients still give their workspace as roots.
      - { linters: [staticcheck], text: "SA1019.*roots feature" }
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt]
