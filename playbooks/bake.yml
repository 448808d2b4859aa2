---
- name: Refuse an inventory of several hosts, unless the builders are named
  hosts: "{{ lookup('gpulab.stack._targets', unnamed_limit=1) }}"
  gather_facts: false
  tasks: []

- name: Install for the declared GPUs, and leave the proof to the machines that boot the image
  ansible.builtin.import_playbook: site.yml
  vars:
    __gpulab_bakes: true
    tensorflow_verify: libraries
    pytorch_verify: libraries
    jax_verify: libraries
