---
- name: Choose between all users' login shells and this user's .bashrc
  ansible.builtin.include_tasks: "{{ __conda_env_profile_tasks if conda_env_result.system_wide else 'bashrc.yml' }}"
  vars:
    __conda_env_profile_tasks: "{{ 'add_profile.yml' if __conda_env_settings.shell_init else 'remove_profile.yml' }}"
