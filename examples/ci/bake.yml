---
# For Packer. Each machine registers the runner when it boots, as in cloud-init.yml.
- name: Install GitHub's runner
  hosts: all
  gather_facts: false
  tasks:
    - name: Add its user
      ansible.builtin.user:
        name: runner

    # GitHub stops giving jobs to a runner 30 days after a newer release. Then raise the version and its checksum.
    - name: Download it
      ansible.builtin.get_url:
        url: https://github.com/actions/runner/releases/download/v2.336.0/actions-runner-linux-x64-2.336.0.tar.gz
        checksum: sha256:04cf0be1aff4c3ec3554466c39124ca250e3effd8873bb7e8d68535aa9505d5d
        dest: /root/actions-runner.tar.gz
        mode: "0644"

    - name: Make its folder
      ansible.builtin.file:
        path: /opt/actions-runner
        state: directory
        owner: runner
        mode: "0755"

    - name: Unpack it
      ansible.builtin.unarchive:
        src: /root/actions-runner.tar.gz
        remote_src: true
        dest: /opt/actions-runner
        owner: runner
        group: runner

    - name: Install the libraries that it needs
      ansible.builtin.command: /opt/actions-runner/bin/installdependencies.sh
      changed_when: true

- name: Bake the image
  ansible.builtin.import_playbook: gpulab.stack.bake
