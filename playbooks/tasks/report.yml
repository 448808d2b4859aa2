---
- name: Report # noqa: run-once[task] (our plays use the linear strategy)
  gpulab.stack._report:
    plan_only: "{{ __gpulab_plan_only }}"
  run_once: true

- name: Fail the hosts that failed
  ansible.builtin.fail:
    msg: See the report above.
  when: __gpulab_failure | length > 0
