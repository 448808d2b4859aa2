---
# Other roles' variables have no defaults when this role runs alone, and the planner knows them anyway.
- name: Check the settings
  gpulab.stack._check_settings:
    rung: "{{ tensorflow_verify | default(none) }}"

- name: Detect the host
  ansible.builtin.import_tasks: detect.yml

- name: Plan
  gpulab.stack.stack_plan:
    gpus: "{{ gpu_host_gpus }}"
    accept_gpus: "{{ gpu_host_accept_gpus }}"
    catalog: "{{ gpu_host_catalog }}"
    nvidia_driver_branch: keep
    environments: "{{ tensorflow_environments | default(none) }}"
    defaults:
      version: "{{ tensorflow_version | default(none) }}"
      python: "{{ tensorflow_python | default(none) }}"
      accelerator: "{{ tensorflow_accelerator | default(none) }}"
      packages: "{{ tensorflow_packages | default(none) }}"
      requirements_file: "{{ tensorflow_requirements_file | default(none) }}"
      variables: "{{ tensorflow_variables | default(none) }}"
      jupyter_kernel: "{{ tensorflow_jupyter_kernel | default(none) }}"
      state: "{{ tensorflow_state | default(none) }}"
  register: gpu_host_result

- name: Show the plan
  ansible.builtin.debug:
    msg: "{{ gpu_host_result.summary }}"
  when: ansible_check_mode
