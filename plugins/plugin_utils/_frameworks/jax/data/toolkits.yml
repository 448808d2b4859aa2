---
# What JAX's extras bring. They give ranges, so `cuda` and `cudnn` are the newest that those allow.
- name: cuda12-0.4.23
  release: "<0.4.29"
  extra: cuda12
  cuda: "12.9"
  cudnn: "8.9"
  ptxas: true
  machines: [x86_64]  # No wheel of cuDNN 8 is for aarch64.
  libraries: ["nvidia-cudnn-cu12>=8.9,<9"]
  opens: [cudart.so.12, cublas.so.12, cublasLt.so.12, cufft.so.11, cusolver.so.11, cusparse.so.12, cupti.so.12,
          nccl.so.2, cudnn.so.8, cudnn_cnn_train.so.8, cudnn_adv_train.so.8]
  source: the extras in the metadata of jax and of its plugins; jax_plugins/cuda/__init__.py
- name: cuda12-0.4.29
  like: cuda12-0.4.23
  release: ">=0.4.29,<0.4.36"
  cudnn: "9.29"
  machines: [x86_64, aarch64]
  libraries: ["nvidia-cudnn-cu12>=9.1"]
  opens: [cudart.so.12, cublas.so.12, cublasLt.so.12, cufft.so.11, cusolver.so.11, cusparse.so.12, cupti.so.12,
          nccl.so.2, cudnn.so.9, cudnn_cnn.so.9, cudnn_adv.so.9]
- name: cuda12-0.4.36
  like: cuda12-0.4.29
  release: ">=0.4.36,<0.6"
  libraries: ["nvidia-cudnn-cu12>=9.1", "nvidia-cuda-nvcc-cu12>=12.6.85"]
- name: cuda12-0.6
  like: cuda12-0.4.29
  release: ">=0.6,<0.11.2"
  libraries: ["nvidia-cudnn-cu12>=9.8", "nvidia-cuda-nvcc-cu12>=12.6.85"]
- name: cuda12-0.11.2
  like: cuda12-0.4.29
  release: ">=0.11.2"
  libraries: ["nvidia-cudnn-cu12>=9.10.2.21", "nvidia-cuda-nvcc-cu12>=12.6.85"]
- name: cuda13
  like: cuda12-0.4.29
  release: ">=0.7.2"
  extra: cuda13
  cuda: "13.5"
  libraries: ["nvidia-cudnn-cu13>=9.12.0.46", "nvidia-nccl-cu13>=2.27.7"]
  opens: [cudart.so.13, cublas.so.13, cublasLt.so.13, cufft.so.12, cusolver.so.12, cusparse.so.12, cupti.so.13,
          nccl.so.2, cudnn.so.9, cudnn_cnn.so.9, cudnn_adv.so.9]
