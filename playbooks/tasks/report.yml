---
- name: Report # noqa: run-once[task] (our plays use the linear strategy)
  gpulab.stack._report:
  run_once: true
  register: __gpulab_report

- name: Pass or fail each host
  gpulab.stack._require:
    problem: "{{ lookup('gpulab.stack._rollout', 'verdict') }}"
