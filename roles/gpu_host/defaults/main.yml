---
gpu_host_gpus:
gpu_host_exclude_gpus: []
gpu_host_accept_gpus: false
gpu_host_catalog: {}
