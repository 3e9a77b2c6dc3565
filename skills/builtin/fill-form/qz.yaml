version: 1
intake:
  - { id: url, prompt: The form's page, type: url, required: true }
  - { id: fields, prompt: Labels and their values, type: object, required: true, example: { Name: Ada, I agree: true } }
  - { id: submit, prompt: The button to press at the end }
  - { id: expect, prompt: A text that shows success }
capabilities:
  browser: { sites: [url] }
