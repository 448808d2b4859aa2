---
- name: Rehearse what the driver needs
  gpulab.stack._driver:
    role: rocm_driver
    step: look
    alone: "{{ __rocm_driver_alone | default(false) }}"
  register: rocm_driver_result

- name: Keep the result, and the host's state # noqa: var-naming[no-role-prefix] (the state is gpu_host's)
  ansible.builtin.set_fact:
    rocm_driver_result: "{{ rocm_driver_result.result }}"
    __gpu_host_rollout: "{{ rocm_driver_result.rollout }}"

- name: Rehearse what ROCm needs, if the driver is to change
  gpulab.stack._gpu_software:
    role: rocm_driver
    rehearse: true
