---
# What the published metadata does not say. A row applies where all of its conditions hold.
- code: numpy-2
  release: "<0.4.26"
  constraints: ["numpy<2"]
  message: with NumPy 2 it fails, at the import or at its first operation
  source: installed and tried with 0.4.23 and 0.4.25, which fail, and with 0.4.26, which works
- code: scipy-1.13
  release: "==0.4.23"
  constraints: ["scipy<1.13"]
  message: SciPy 1.13 removed functions that jax.scipy.linalg imports
  source: installed and tried with 0.4.23, which fails, and with 0.4.24, which works
- code: cudnn-8
  release: "<0.4.26"
  accelerator: cuda
  constraints: ["nvidia-cudnn-cu12<9"]
  message: it is built for cuDNN 8, and does not say so
  source: "the wheels' metadata; jax-ml/jax#20519"
- code: nvcc-namespace
  release: "==0.4.35"
  accelerator: cuda
  constraints: ["nvidia-cuda-nvcc-cu12==12.6.85"]
  message: its import fails where nvidia.cuda_nvcc is a namespace package, as it is in newer wheels
  source: "jax-ml/jax#24684; installed and tried with 12.6.85 and 12.9.86"
- code: cudnn-dropped-gpu
  release: ">=0.6"
  capability: "<7.5"
  glibc: ">=2.27"
  constraints: ["nvidia-cudnn-cu12==9.10.2.21"]
  cudnn: "9.10"
  message: cuDNN 9.11 dropped GPUs older than Turing
  source: "the GPU code of cuDNN's wheels; jax-ml/jax#30671"
# These take an older cuDNN too, such as the one that a second framework pins.
- code: cudnn-dropped-gpu-early
  like: cudnn-dropped-gpu
  release: ">=0.4.29,<0.6"
  constraints: ["nvidia-cudnn-cu12<=9.10.2.21"]
- code: cudnn-needs-newer-glibc
  release: ">=0.4.29,<0.6"
  accelerator: cuda
  glibc: "<2.27"
  constraints: ["nvidia-cudnn-cu12<9.5.1"]
  cudnn: "9.5"
  message: newer cuDNN wheels need glibc 2.27
  source: the wheels' platform tags
- code: no-cudnn-for-glibc
  release: ">=0.6"
  accelerator: cuda
  glibc: "<2.27"
  grade: refused
  message: it needs cuDNN 9.8, whose wheels need glibc 2.27
  source: the plugin's metadata, and the platform tags of cuDNN's wheels
- code: nccl-dropped-maxwell
  capability: "<6"
  constraints: ["nvidia-nccl-cu12<=2.26.2"]
  message: the newest NCCL has no code for Maxwell
  source: the GPU code of NCCL's wheels; 2.26.2 has it, and 2.32.7 starts at 6.0
- code: early-maxwell
  capability: "<5.2"
  grade: unproven
  message: it has code for compute capability 5.0, but JAX supports cards only from 5.2
  source: "JAX's docs/installation.md; builds.tsv"
- code: ptxas-miscompiles
  release: "<0.4.36"
  capability: ">=9.0"
  constraints: ["nvidia-cuda-nvcc-cu12>=12.6.85"]
  cured: "nvidia-cuda-nvcc-cu12>=12.6.85"
  message: ptxas from 12.0 to 12.6.77 can miscompile XLA's kernels for Hopper and later cards
  source: "jax-ml/jax#25091"
- code: before-blackwell
  release: "<0.6"
  capability: ">=10"
  grade: unproven
  message: it has no machine code for Blackwell, and is older than that generation's cuDNN
  source: builds.tsv
- code: cublas-12-corrupts
  cuda: ">=12.8,<13"
  capability: ">=10,<12"
  grade: unproven
  message: its cuBLAS can silently corrupt data on this card when kernels run concurrently; CUDA 13 fixes that
  source: the check in JAX's jax_plugins/cuda/__init__.py
- code: cublas-13-corrupts
  cuda: ">=13,<14"
  capability: ">=10,<12"
  constraints: ["nvidia-cublas>=13.2"]
  cured: "nvidia-cublas>=13.2"
  message: cuBLAS before 13.2 can silently corrupt data on this card when kernels run concurrently
  source: the check in JAX's jax_plugins/cuda/__init__.py
