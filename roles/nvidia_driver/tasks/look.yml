---
- name: Rehearse what the driver needs
  gpulab.stack._driver:
    role: nvidia_driver
    step: look
    alone: "{{ __nvidia_driver_alone | default(false) }}"
  register: nvidia_driver_result

- name: Keep the result, and the host's state # noqa: var-naming[no-role-prefix] (the state is gpu_host's)
  ansible.builtin.set_fact:
    nvidia_driver_result: "{{ nvidia_driver_result.result }}"
    __gpu_host_rollout: "{{ nvidia_driver_result.rollout }}"
