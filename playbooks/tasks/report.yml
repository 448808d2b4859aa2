---
- name: Report # noqa: run-once[task] (our plays use the linear strategy)
  gpulab.stack.__report:
  run_once: true
  register: __gpulab_report

- name: Pass or fail each host
  gpulab.stack.__require:
    problem: "{{ lookup('gpulab.stack.__rollout', 'verdict') }}"
