---
# Generated from plugins/plugin_utils/_frameworks/pytorch/role.py by tools/check.py docs.
pytorch_version: auto
pytorch_python: auto
pytorch_accelerator: auto
pytorch_as_of: null
pytorch_packages: []
pytorch_conda_packages: []
pytorch_requirements_file: null
pytorch_test_command: null
pytorch_skip_imports: []
pytorch_variables: {}
pytorch_jupyter_kernel: false
pytorch_state: present
pytorch_environments:
  - name: pytorch
pytorch_verify: compute
pytorch_verify_user: null
pytorch_check_schedule: null
pytorch_check_metrics: /var/lib/prometheus/node-exporter/gpulab.prom
pytorch_check_rung: null
pytorch_runner_units: []
pytorch_rollback_name: null
pytorch_rollback_generation: null
pytorch_variant: auto
