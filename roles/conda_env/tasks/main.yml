---
- name: Check the settings
  gpulab.stack._check_settings:
  register: __conda_env_settings

- name: Manage the environment
  gpulab.stack._conda_env:
  register: conda_env_result

- name: Set up shells
  ansible.builtin.include_tasks: shell_init.yml
  when: __conda_env_settings.shell_init is not none
