---
- name: Check the settings and detect the host
  ansible.builtin.import_tasks: prepare.yml

# Other roles' variables have no defaults when this role runs alone, and the planner knows them anyway.
- name: Plan
  gpulab.stack.stack_plan:
    gpus: "{{ gpu_host_gpus }}"
    exclude_gpus: "{{ gpu_host_exclude_gpus }}"
    accept_gpus: "{{ gpu_host_accept_gpus }}"
    catalog: "{{ gpu_host_catalog }}"
    lock:
      file: "{{ gpu_host_lock }}"
      update: "{{ gpu_host_lock_update }}"
      bundle: "{{ gpu_host_bundle }}"
      makes: "{{ __gpu_host_makes | default('') }}"
    nvidia_driver_branch: "{{ nvidia_driver_branch | default(none) }}"
    nvidia_driver_flavor: "{{ nvidia_driver_flavor | default(none) }}"
    nvidia_driver_source: "{{ nvidia_driver_source | default(none) }}"
    nvidia_driver_kernel: "{{ nvidia_driver_kernel | default(none) }}"
    nvidia_driver_min_cuda: "{{ nvidia_driver_min_cuda | default(none) }}"
    cuda_toolkit_version: "{{ cuda_toolkit_version | default(none) }}"
    cuda_toolkit_extra_versions: "{{ cuda_toolkit_extra_versions | default(none) }}"
    rocm_driver_version: "{{ rocm_driver_version | default(none) }}"
    # Before core 2.19, a template turns a lone number into text, which would hide an unquoted 2.10,
    # and turns a structure that holds a date into text. One structure, passed through JSON, avoids both.
    run: >-
      {{ {'by': __gpu_host_for | default('site'),
          'driver_state': nvidia_driver_state | default(none),
          'driver_remove_conflicts': nvidia_driver_remove_conflicts | default(none),
          'driver_update': nvidia_driver_update | default(none),
          'toolkit_state': cuda_toolkit_state | default(none),
          'containers_state': gpu_containers_state | default(none),
          'install_docker': gpu_containers_install_docker | default(none),
          'rocm_state': rocm_driver_state | default(none),
          'rocm_update': rocm_driver_update | default(none),
          'rocm_access': rocm_driver_access | default(none),
          'rocm_users': rocm_driver_users | default(none),
          'rocm_dkms': rocm_driver_dkms | default(none),
          'rocm_kernel': rocm_driver_kernel | default(none),
          'rocm_libraries': rocm_driver_libraries | default(none),
          'rocm_sdk': rocm_driver_sdk | default(none),
          'rocm_opencl': rocm_driver_opencl | default(none),
          'rocm_extra_versions': rocm_driver_extra_versions | default(none),
          'cudnn': cuda_toolkit_cudnn | default(none),
          'nccl': cuda_toolkit_nccl | default(none)} | to_json | from_json }}
    environments: "{{ tensorflow_environments | default(none) | to_json | from_json }}"
    defaults: >-
      {{ {'version': tensorflow_version | default(none),
          'python': tensorflow_python | default(none),
          'accelerator': tensorflow_accelerator | default(none),
          'runtime': tensorflow_runtime | default(none),
          'keras': tensorflow_keras | default(none),
          'wheel': tensorflow_wheel | default(none),
          'as_of': tensorflow_as_of | default(none),
          'packages': tensorflow_packages | default(none),
          'requirements_file': tensorflow_requirements_file | default(none),
          'variables': tensorflow_variables | default(none),
          'jupyter_kernel': tensorflow_jupyter_kernel | default(none),
          'state': tensorflow_state | default(none)} | to_json | from_json }}
    build: >-
      {{ {'host': tensorflow_build_host | default(none),
          'store': tensorflow_build_store | default(none),
          'folder': tensorflow_build_folder | default(none),
          'user': tensorflow_build_user | default(none),
          'jobs': tensorflow_build_jobs | default(none),
          'keep_cache': tensorflow_build_keep_cache | default(none),
          'source': tensorflow_build_source | default(none),
          'source_sha256': tensorflow_build_source_sha256 | default(none),
          'image': tensorflow_build_image | default(none),
          'toolchain': tensorflow_build_toolchain | default(none),
          'cuda': tensorflow_build_cuda | default(none),
          'capabilities': tensorflow_build_capabilities | default(none),
          'options': tensorflow_build_options | default(none)} | to_json | from_json }}
  register: gpu_host_result

- name: Show the plan
  ansible.builtin.debug:
    msg: "{{ gpu_host_result.summary }}"
  when: ansible_check_mode
