---
- name: Check the settings
  gpulab.stack._check_settings:

- name: Read the state and the build host
  gpulab.stack._tensorflow_build_jobs:
    step: settings
  register: __tensorflow_build_settings

- name: Stop the builds and delete their folder
  gpulab.stack._tensorflow_build:
    step: remove
  delegate_to: "{{ __tensorflow_build_settings.builder }}"
  throttle: 1
  when: __tensorflow_build_settings.state == 'absent'

- name: Build what the hosts lack
  when: __tensorflow_build_settings.state == 'present'
  block:
    - name: Detect and plan
      ansible.builtin.import_role:
        name: gpulab.stack.gpu_host
        rolespec_validate: false
      vars:
        __gpu_host_for: tensorflow

    - name: Carry the plan out
      ansible.builtin.import_tasks: apply.yml
