---
- name: Run lock, and then site as it comes, which must fail on cards that cannot compute
  hosts: localhost
  gather_facts: false
  become: false
  vars:
    folder: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
  tasks:
    - name: Remove the lock of an earlier test run
      ansible.builtin.file:
        path: "{{ folder }}/fleet.lock"
        state: absent

    - name: Run lock
      ansible.builtin.command:
        argv:
          - ansible-playbook
          - gpulab.stack.lock
          - --inventory={{ folder }}/hosts.json
          - --inventory={{ playbook_dir }}/inventory
        creates: "{{ folder }}/fleet.lock"

    - name: Run site
      ansible.builtin.command:
        argv:
          - ansible-playbook
          - gpulab.stack.site
          - --inventory={{ folder }}/hosts.json
          - --inventory={{ playbook_dir }}/inventory
      register: first_run
      changed_when: true
      failed_when: first_run.rc != 2

    - name: Keep its output for the tests
      ansible.builtin.copy:
        content: "{{ first_run.stdout }}"
        dest: "{{ folder }}/first_run.txt"
        mode: "0600"
