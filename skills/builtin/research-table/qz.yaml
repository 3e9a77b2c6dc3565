version: 1
intake:
  - { id: urls, prompt: Pages to read, type: list, required: true }
  - { id: table, prompt: Table to fill, default: research }
  - { id: fields, prompt: More columns and their CSS, type: object }
capabilities:
  browser: { sites: public }
pageErrors: ignore
