---
- name: Create the scenario's containers
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Call the test lab
      ansible.builtin.command:
        argv:
          - "{{ ansible_playbook_python }}"
          - -m
          - tests.lab
          - create
          - "{{ lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_NAME') }}"
          - "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
        chdir: "{{ playbook_dir }}/../.."
      changed_when: true
