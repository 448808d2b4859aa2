---
name: tools
dependencies:
  - python=3.10
  - pip:
      - six
variables:
  GREETING: hello
