---
- name: Use the roles without root
  hosts: all
  gather_facts: false
  vars:
    ansible_user: alice
  roles:
    - role: gpulab.stack.conda_env
      conda_env_file: environment.yml
      conda_env_shell_init: true
    - role: gpulab.stack.tensorflow
      tensorflow_version: 2.15
      tensorflow_environments:
        - name: paper
          packages: [tensorflow-hub]
        - name: gone
          state: absent
