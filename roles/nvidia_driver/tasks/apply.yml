---
- name: Run gpu_host_before_disruption
  ansible.builtin.include_tasks: "{{ __gpu_host_rollout.drivers.nvidia_driver.before_hook }}"
  when: __gpu_host_rollout.drivers.nvidia_driver.before_hook | length > 0

- name: Change and verify the driver
  gpulab.stack._driver:
    role: nvidia_driver
    step: apply
  register: nvidia_driver_result

- name: Keep the result, and the host's state # noqa: var-naming[no-role-prefix] (the state is gpu_host's)
  ansible.builtin.set_fact:
    nvidia_driver_result: "{{ nvidia_driver_result.result }}"
    __gpu_host_rollout: "{{ nvidia_driver_result.rollout }}"

- name: Take note of the change, or stop
  ansible.builtin.import_role:
    name: gpulab.stack.gpu_host
    tasks_from: after_driver
    rolespec_validate: false
  vars:
    __gpu_host_driver: nvidia_driver
