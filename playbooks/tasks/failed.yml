---
# plugins/plugin_utils/_rollout/put_aside.py says why a task that failed may not have registered its whole result.
- name: Record the failure # noqa: var-naming (the name is the failed task's)
  ansible.builtin.set_fact:
    __gpu_host_rollout: "{{ lookup('gpulab.stack._rollout', 'failed') }}"
    "{{ lookup('gpulab.stack._rollout', 'failure').variable }}": "{{ lookup('gpulab.stack._rollout', 'failure').result }}"
