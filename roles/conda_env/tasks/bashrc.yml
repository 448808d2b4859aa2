---
- name: Look for this user's .bashrc
  ansible.builtin.stat:
    path: ~/.bashrc
    follow: true
  register: __conda_env_bashrc

- name: Manage our block in it
  ansible.builtin.blockinfile:
    path: ~/.bashrc
    marker: "# {mark} gpulab.stack"
    block: "{{ lookup('ansible.builtin.template', 'init.sh.j2') }}"
    create: true # A block that is to be absent creates no file.
    mode: "{{ __conda_env_bashrc.stat.mode | default('0644') }}"
    state: "{{ 'present' if __conda_env_settings.shell_init else 'absent' }}"
  register: __conda_env_bashrc_block
