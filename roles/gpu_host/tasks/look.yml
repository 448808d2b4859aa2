---
# For the framework's role that __gpu_host_for names, or else for all of gpu_host_frameworks.
- name: Refuse a scheduled check or an image that cannot work, before anything changes
  gpulab.stack._later_checks:
    role: "{{ __gpu_host_for | default('site') }}"
    look_only: true
