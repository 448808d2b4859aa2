---
# For the framework's role that __gpu_host_for names, or else for all of gpu_host_frameworks.
- name: Build the environments, and hand the result on
  block:
    - name: Build each environment beside the one in use, verify it, and switch to it
      gpulab.stack._environments:
        role: "{{ __gpu_host_for | default('site') }}"
      register: __gpu_host_frameworks_result
  always:
    - name: Set each framework's result
      ansible.builtin.import_tasks: results.yml

- name: Require that each one passed
  gpulab.stack._require:
    problem: "{{ __gpu_host_frameworks_result.msg | default(__gpu_host_frameworks_result.problem) }}"
