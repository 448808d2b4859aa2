---
- name: Forget the outcome of an earlier playbook in this run
  ansible.builtin.set_fact:
    __gpulab_failure: {}
    gpu_host_result: {}
    gpu_host_doctor_result: {}
    gpu_host_benchmark_result: {}
    nvidia_driver_result: {}
    cuda_toolkit_result: {}
    rocm_driver_result: {}
    rocm_driver_libraries_result: {}
    gpu_containers_result: {}
    tensorflow_result: {}
    tensorflow_build_result: {}
    __tensorflow_builds: {}
    __tensorflow_switches: {}
    __tensorflow_removals: {}
    __tensorflow_last_change: {}
    __gpulab_builds: false
    __gpulab_rolls: false
    __gpulab_unsound: false
