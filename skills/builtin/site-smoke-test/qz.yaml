version: 1
intake:
  - { id: site, prompt: Site to test, type: url, required: true }
  - { id: pages, prompt: Most pages to visit, type: number, default: 10 }
  - { id: audits, prompt: "Audit accessibility, speed and layout", type: boolean, default: true }
capabilities:
  browser: { sites: [site] }
pageErrors: ignore
