- id: rescorer
  name: rescorer
  description: Find errors in documents, and in the comments of source code.
  entry: rescorer check --known-files-only
  args: [--fast]
  language: python
  types: [text]
  require_serial: true  # one run reads the project once, and uses all cores
