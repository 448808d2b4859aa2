---
# Under gpu_host_same_versions the result may have `offers` in place of a plan, and agree.yml must then follow.
- name: Plan
  gpulab.stack._plan:
    role: "{{ __gpu_host_for | default('site') }}"
    makes: "{{ __gpu_host_makes | default('') }}"
    step: "{{ __gpu_host_plan_step | default('') }}"
  register: gpu_host_result
