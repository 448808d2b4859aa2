---
# plugins/plugin_utils/_rollout/host_state.py explains __gpu_host_rollout. The others are the roles' results.
- name: Forget the outcome of an earlier playbook in this run
  ansible.builtin.set_fact:
    __gpu_host_rollout: "{{ lookup('gpulab.stack._rollout', 'begin', __gpulab_playbook) }}"
    gpu_host_result: {}
    gpu_host_doctor_result: {}
    gpu_host_benchmark_result: {}
    nvidia_driver_result: "{{ lookup('gpulab.stack._rollout', 'skipped_driver') }}"
    cuda_toolkit_result: {}
    rocm_driver_result: {}
    rocm_driver_libraries_result: {}
    gpu_containers_result: {}
    __gpu_host_frameworks_result: {}
    tensorflow_result: {}
    pytorch_result: {}
    jax_result: {}
    tensorflow_build_result: {}
    __gpu_host_later_checks: {}
    __conda_env_profile_added: {}
    __conda_env_profile_removed: {}
    __conda_env_bashrc_block: {}
