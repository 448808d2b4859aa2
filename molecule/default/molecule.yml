---
# The roles in someone else's playbook, without root, on Debian 13.
scenario:
  test_sequence: [destroy, create, check, converge, idempotence, verify, destroy]
