---
# What the published metadata does not say. A row applies where all of its conditions hold.
- code: numpy-2
  release: "<2.3"
  constraints: ["numpy<2"]
  message: it was built for NumPy 1, and cannot exchange arrays with NumPy 2
  source: "pytorch/pytorch#107302"
- code: pkg-resources
  release: ">=1.8,<2.2"
  constraints: ["setuptools<70"]
  message: torch.utils.cpp_extension imports a module that newer setuptools lacks
  source: "the wheels' torch/utils/cpp_extension.py; flashinfer-ai/flashinfer#319"
- code: executable-stack
  glibc: ">=2.41"
  variables: {GLIBC_TUNABLES: glibc.rtld.execstack=2}
  message: its library asks for an executable stack, which glibc otherwise refuses from 2.41
  source: the column `stack` of releases.tsv. The builds on PyTorch's index are taken to be like the one on PyPI
- code: conda-executable-stack
  like: executable-stack
  release: "<2.6"
  variants: [conda-cpu]
  message: conda-forge's builds from before February 2025 may ask for an executable stack, which glibc otherwise refuses from 2.41
  source: "conda-forge/pytorch-cpu-feedstock#350"
- code: conda-cuda
  variants: [conda-cuda129]
  grade: unproven
  message: conda-forge's CUDA build is known only from its recipe, and may lack torchvision and torchaudio
  source: conda-forge/pytorch-cpu-feedstock, recipe/build.sh
- code: variant-unconfirmed
  release: ">=2.15"
  variants: [cu130, cu134, cu135]
  grade: unproven
  message: no source confirms that PyTorch's index has this build
  source: only the tables inside the wheels on PyPI name it
- code: code-unconfirmed
  release: "==2.11.*"
  variants: [cu129]
  grade: unproven
  message: no source confirms which cards this build has code for
  source: replicate/cog lists the build
- code: cudnn-after-kepler
  release: ">=2.4"
  capability: "<5"
  grade: refused
  message: it takes cuDNN 9, which has no code for Kepler
  source: the wheels' metadata; cuDNN support matrices
- code: cuda-before-ada
  cuda: "<11.8"
  capability: "==8.9"
  grade: unproven
  message: Ada can run its Ampere code, but NVIDIA supports Ada only from CUDA 11.8
  source: docs.nvidia.com/datacenter/tesla/drivers, architecture matrix
- code: no-torch-compile
  release: ">=2.0"
  capability: "<7"
  warn: true
  message: >-
    torch.compile needs compute capability 7.0, so it fails on this card. Where a package calls it, set the variable
    TORCHDYNAMO_DISABLE to 1
  source: "the wheels' torch/_inductor; MIC-DKFZ/nnUNet#2188"
- code: cublas-concurrent-kernels
  cuda: ">=12.8,<13.2"
  capability: ">=10,<12"
  warn: true
  message: on this card its cuBLAS can corrupt data silently when kernels run concurrently. The builds for CUDA 13.2 fix that
  source: jax-ml/jax, jax_plugins/cuda/__init__.py; the wheels' metadata
- code: rocm-gfx803-nan
  rocm: ">=3.7"
  targets: [gfx803]
  grade: refused
  message: from ROCm 3.7 rocBLAS computes NaN on gfx803
  source: "ROCm/legacy-rocm-build#1265"
