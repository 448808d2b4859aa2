---
# Generated from plugins/plugin_utils/_frameworks/jax/role.py by tools/check.py docs.
jax_version: auto
jax_python: auto
jax_accelerator: auto
jax_as_of: null
jax_packages: []
jax_conda_packages: []
jax_requirements_file: null
jax_test_command: null
jax_skip_imports: []
jax_variables: {}
jax_jupyter_kernel: false
jax_state: present
jax_environments:
  - name: jax
jax_verify: compute
jax_verify_user: null
jax_check_schedule: null
jax_check_metrics: /var/lib/prometheus/node-exporter/gpulab.prom
jax_check_rung: null
jax_runner_units: []
jax_rollback_name: null
jax_rollback_generation: null
