---
# The step __gpulab_step of the driver role that __gpu_host_driver names.
- name: Ask the driver's role to take the step
  gpulab.stack._driver:
    role: "{{ __gpu_host_driver }}"
    step: "{{ __gpulab_step }}"
  register: __gpulab_driver_step

- name: Keep the result, and the host's state # noqa: var-naming (Ansible can register only under a fixed name)
  ansible.builtin.set_fact:
    "{{ __gpu_host_driver }}_result": "{{ __gpulab_driver_step.result }}"
    __gpu_host_rollout: "{{ __gpulab_driver_step.rollout }}"

- name: Require that the driver can go, before the first change
  gpulab.stack._require:
    problem: "{{ __gpulab_driver_step.result.problem and 'Nothing was removed. ' ~ __gpulab_driver_step.result.problem }}"
  when: __gpulab_step == 'look'
