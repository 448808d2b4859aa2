---
# Types are raw where Ansible's own conversion would split or round a value. The plugins check them.
argument_specs:
  main:
    short_description: Detect a host's GPUs and plan its TensorFlow
    description:
      - Changes nothing. It sets C(ansible_facts.gpulab), and C(gpu_host_result) as M(gpulab.stack.stack_plan) returns it.
      - It plans for the variables of the C(tensorflow) role, with the NVIDIA driver that is loaded.
    options:
      gpu_host_gpus:
        description: GPUs to plan for in place of the detected ones, each a PCI id, name or address.
        type: raw
      gpu_host_exclude_gpus:
        description: GPUs to leave out of the plan and hide from TensorFlow, each a PCI id, name or address.
        type: raw
        default: []
      gpu_host_accept_gpus:
        description: Go on although a card that was verified on this host is gone, and forget it.
        type: raw
        default: false
      gpu_host_catalog: &catalog
        description: Your own catalog rows, by table.
        type: raw
        default: {}
  detect:
    short_description: Only detect the host
    options:
      gpu_host_catalog: *catalog
