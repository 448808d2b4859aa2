---
security_fixes:
  - A package that the host's ``uv.toml`` lists under ``no-binary`` is refused. uv used to build it with the installing user's rights and credentials.
