---
# For the framework's role that __gpu_host_for names, or else for all of gpu_host_frameworks.
- name: Look after the scheduled check, and make an image builder ready to become an image
  gpulab.stack._later_checks:
    role: "{{ __gpu_host_for | default('site') }}"
  register: __gpu_host_later_checks
