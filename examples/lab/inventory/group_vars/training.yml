---
gpu_host_frameworks: [pytorch] # For the collection's own playbooks, whose default is TensorFlow.
pytorch_packages: [torchvision, lightning]
gpu_host_wait: 2h # A change of driver waits this long for running jobs to end.
gpu_host_reboot: true # An idle server may then reboot, if it has to.
