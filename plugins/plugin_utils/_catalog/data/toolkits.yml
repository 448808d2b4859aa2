---
# The CUDA libraries that go inside an environment.
- name: cuda-12.2
  cuda: "12.2"
  cudnn: "8.9"
  extra: and-cuda
  opens:
    - libcudart.so.12
    - libcublas.so.12
    - libcublasLt.so.12
    - libcufft.so.11
    - libcusolver.so.11
    - libcusparse.so.12
    - libcupti.so.12
    - libnccl.so.2
    - libcudnn.so.8
  source: the and-cuda extra of the TensorFlow wheels, and the libraries' dynamic sections
- {name: cuda-12.3, like: cuda-12.2, cuda: "12.3"}
- name: cuda-12.5
  like: cuda-12.2
  cuda: "12.5"
  cudnn: "9.3"
  opens:
    - libcudart.so.12
    - libcublas.so.12
    - libcublasLt.so.12
    - libcufft.so.11
    - libcusolver.so.11
    - libcusparse.so.12
    - libcupti.so.12
    - libnccl.so.2
    - libcudnn.so.9
# From TensorFlow 2.20 the extra gives ranges; these are the versions in tested/.
- {name: cuda-12.9, like: cuda-12.5, cuda: "12.9", cudnn: "9.29"}
