---
- name: Run lock, which has nothing to add to what prepare.yml wrote
  ansible.builtin.import_playbook: gpulab.stack.lock

- name: Run site with the rung that a stand-in can reach
  ansible.builtin.import_playbook: gpulab.stack.site
  vars:
    tensorflow_verify: "{{ 'listing' if 'stand_ins' in group_names else 'compute' }}"
