---
major_changes:
  - The roles ``pytorch`` and ``jax`` plan, build and verify environments as ``tensorflow`` does. The playbooks run the roles that
    ``gpu_host_frameworks`` lists, which by default is ``[tensorflow]``, and choose one driver for all of them.
minor_changes:
  - An entry of ``stack_plan``'s ``environments`` may name its ``framework``, and each planned environment has ``framework`` and ``version``.
  - The quick start takes the names of frameworks, as in ``tools/quickstart.py pytorch``.
  - The HTML report leaves out the columns that are empty for every host.
