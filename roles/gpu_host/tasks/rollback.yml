---
# For the framework's role that __gpu_host_for names, or else for all of gpu_host_frameworks.
- name: Check the settings and detect the host
  ansible.builtin.import_tasks: prepare.yml

- name: Go back, and hand the result on
  block:
    - name: Ask for the last change that reached this host
      gpulab.stack._rollback:
        role: "{{ __gpu_host_for | default('site') }}"
        step: look
      register: __gpu_host_frameworks_result

    - name: Choose the hosts that took the latest of those changes # noqa: run-once[task] (it needs the linear strategy)
      gpulab.stack._rollback:
        step: choose
      run_once: true
      register: __gpu_host_going_back

    - name: Verify the earlier generation, and switch to it
      gpulab.stack._rollback:
        role: "{{ __gpu_host_for | default('site') }}"
        step: go
      register: __gpu_host_frameworks_result
  always:
    - name: Set each framework's result
      ansible.builtin.import_tasks: results.yml

- name: Require that it passed
  gpulab.stack._require:
    problem: "{{ __gpu_host_frameworks_result.msg | default(__gpu_host_frameworks_result.problem) }}"
