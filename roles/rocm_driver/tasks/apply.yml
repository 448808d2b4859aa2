---
- name: Run gpu_host_before_disruption
  ansible.builtin.include_tasks: "{{ __gpu_host_rollout.drivers.rocm_driver.before_hook }}"
  when: __gpu_host_rollout.drivers.rocm_driver.before_hook | length > 0

- name: Change and verify the driver
  gpulab.stack._driver:
    role: rocm_driver
    step: apply
  register: rocm_driver_result

- name: Keep the result, and the host's state # noqa: var-naming[no-role-prefix] (the state is gpu_host's)
  ansible.builtin.set_fact:
    rocm_driver_result: "{{ rocm_driver_result.result }}"
    __gpu_host_rollout: "{{ rocm_driver_result.rollout }}"

- name: Take note of the change, or stop
  ansible.builtin.import_role:
    name: gpulab.stack.gpu_host
    tasks_from: after_driver
    rolespec_validate: false
  vars:
    __gpu_host_driver: rocm_driver
