---
release_summary: >-
  The roles gpu_host, conda_env and tensorflow, the modules gpu_facts, stack_plan and conda_env,
  and the playbooks site, plan and verify.
