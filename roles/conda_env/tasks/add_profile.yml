---
- name: Let every user's login shell activate environments
  ansible.builtin.template:
    src: init.sh.j2
    dest: /etc/profile.d/gpulab.sh
    mode: "0644"
  register: __conda_env_profile_added
