---
gpu_host_frameworks: [pytorch] # For the collection's own playbooks, whose default is TensorFlow.
pytorch_packages: [torchvision, matplotlib]
pytorch_jupyter_kernel: true
