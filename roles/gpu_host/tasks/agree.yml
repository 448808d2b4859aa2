---
# One round of gpu_host_same_versions, which plugins/plugin_utils/_plan/agreement.py explains.
- name: Choose the newest versions that suit all hosts # noqa: run-once[task] (only the linear strategy comes here)
  gpulab.stack._plan:
    step: choose
  run_once: true
  register: __gpu_host_agreement

- name: Plan with them
  ansible.builtin.import_tasks: plan.yml
  vars:
    __gpu_host_plan_step: follow

- name: Choose again, until every host has tried the choice
  ansible.builtin.include_tasks: agree.yml
  when: "'offers' in gpu_host_result"
