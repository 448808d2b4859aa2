---
- name: Check the settings
  gpulab.stack._check_settings:
    role: "{{ __gpu_host_for | default('site') }}"
    whole_stack: true
  register: __gpu_host_settings

- name: Detect the host
  ansible.builtin.import_tasks: detect.yml
