---
# For the framework's role that __gpu_host_for names, or else for all of gpu_host_frameworks.
- name: Check the settings and detect the host
  ansible.builtin.import_tasks: prepare.yml

- name: Verify every environment in use, and hand the result on
  block:
    - name: Verify every environment in use
      gpulab.stack._verify:
        role: "{{ __gpu_host_for | default('site') }}"
      register: __gpu_host_frameworks_result
  always:
    - name: Set each framework's result
      ansible.builtin.import_tasks: results.yml

- name: Require that each one passed
  gpulab.stack._require:
    problem: "{{ __gpu_host_frameworks_result.msg | default(__gpu_host_frameworks_result.problem) }}"
