---
stand_ins:
  hosts:
    # With these two releases the official command gives the CPU in silence.
    gpulab-rtx:
      tensorflow_version: "2.21.0"
    gpulab-v100:
      tensorflow_version: "2.16.1"
  vars:
    ansible_become: true
servers:
  hosts:
    gpulab-cpu:
      ansible_become: true
