---
# For the driver role that __gpu_host_driver names.
- name: Run gpu_host_before_disruption
  ansible.builtin.include_tasks: "{{ __gpu_host_rollout.drivers[__gpu_host_driver].before_hook }}"
  when: __gpu_host_rollout.drivers[__gpu_host_driver].before_hook | length > 0

- name: Remove or verify the driver
  ansible.builtin.import_tasks: removal_step.yml
  vars:
    __gpulab_step: apply

- name: Detect the host again
  gpulab.stack._detect:

- name: End the disruption
  when: __gpu_host_rollout.drivers[__gpu_host_driver].resumes
  block:
    - name: Run gpu_host_after_disruption
      ansible.builtin.include_tasks: "{{ __gpu_host_rollout.drivers[__gpu_host_driver].after_hook }}"
      when: __gpu_host_rollout.drivers[__gpu_host_driver].after_hook | length > 0

    - name: Resume a host that still has its driver in Slurm
      gpulab.stack._driver:
        role: "{{ __gpu_host_driver }}"
        step: resumed
      when: __gpulab_driver_step.result.status != 'absent'

- name: Require that it worked
  gpulab.stack._require:
    problem: "{{ __gpulab_driver_step.result.problem }}"
