---
- name: Detect and plan
  ansible.builtin.import_tasks: main.yml

- name: Resolve each kind of host, and write the lock # noqa: run-once[task] (it needs the linear strategy)
  gpulab.stack._lock:
  run_once: true
  register: __gpu_host_locking

- name: Require that this host was locked
  gpulab.stack._require:
    problem: "{{ __gpu_host_locking.problems[inventory_hostname] | default('') }}"
