---
- name: Remove our script from every user's login shell
  ansible.builtin.file:
    path: /etc/profile.d/gpulab.sh
    state: absent
  register: __conda_env_profile_removed
