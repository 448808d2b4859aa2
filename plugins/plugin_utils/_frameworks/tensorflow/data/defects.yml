---
# What the published metadata does not say. A row applies where all of its conditions hold.
- code: protobuf-4
  tensorflow: "<2.10"
  constraints: ["protobuf<3.21"]
  message: newer protobuf breaks the import
  source: "tensorflow/tensorflow#56266"
- code: early-numpy-and-h5py
  tensorflow: "<2.4"
  constraints: ["numpy<1.20", "h5py<3"]
  message: newer NumPy breaks recurrent layers, and newer h5py breaks reloading a model
  source: "tensorflow/tensorflow#47691; the bounds that 1.15.5 declares"
- code: early-gast
  tensorflow: "<1.15"
  constraints: ["gast==0.2.2"]
  message: newer gast breaks AutoGraph
  source: the pin that 1.15 declares
- code: keras-ran-ahead
  tensorflow: "==2.6.*"
  constraints: ["keras<2.7", "tensorflow-estimator<2.7"]
  message: Keras 2.7 registers the same metrics a second time
  source: "tensorflow/tensorflow#52937"
- code: numpy-aliases
  tensorflow: ">=2.7,<2.9"
  constraints: ["numpy<1.24"]
  message: NumPy 1.24 removed type aliases that code of this age uses
  source: NumPy 1.24 release notes
- code: numpy-2
  tensorflow: ">=2.9,<2.15"
  constraints: ["numpy<2"]
  message: NumPy 2 breaks the import
  source: installed and tried with 2.10.1
- code: cuda-before-ada
  tensorflow: ">=2.4,<2.12"
  capability: "==8.9"
  grade: unproven
  message: Ada can run its Ampere code, but NVIDIA supports Ada only from CUDA 11.8
  source: docs.nvidia.com/datacenter/tesla/drivers, architecture matrix
- code: cudnn-after-kepler
  tensorflow: ">=2.12,<2.15"
  capability: "<5"
  grade: unproven
  message: its cuDNN has code for Kepler, but no support matrix was found that lists it
  source: measured.tsv; cuDNN support matrices
- code: rocm-missing-comma
  tensorflow: "==2.14.0"
  rocm: "==6.0.*"
  targets: [gfx1030, gfx1100]
  grade: refused
  message: a missing comma in its list of targets makes it ignore gfx1030 and gfx1100, and use the CPU
  source: "ROCm/tensorflow-upstream#2410"
- code: rocm-gfx803-nan
  rocm: ">=3.7"
  targets: [gfx803]
  grade: refused
  message: from ROCm 3.7 rocBLAS computes NaN on gfx803
  source: "ROCm/legacy-rocm-build#1265"
- code: rocm-gfx803-ended
  rocm: "<3.7"
  targets: [gfx803]
  grade: unproven
  message: this ROCm is long past its end of life, and runs only on kernel 5.4 or older
  source: "ROCm's README for 3.5; ROCm/legacy-rocm-build#1161"
- code: rocm-wheel-unseen
  rocm: "==7.1.*"
  grade: unproven
  message: AMD documents this pair, but the wheel has not been examined for the catalog
  source: ROCm/rocm-install-on-linux
- {code: rocm-7.2-wheel-unseen, like: rocm-wheel-unseen, rocm: "==7.2.*", tensorflow: "==2.18.*"}
- {code: rocm-7.0-wheel-unseen, like: rocm-wheel-unseen, rocm: "==7.0.*", tensorflow: "==2.17.*"}
- {code: rocm-6.2-wheel-unseen, like: rocm-wheel-unseen, rocm: "==6.2.*", tensorflow: "<2.16"}
- code: rocm-gfx950
  tensorflow: "<2.18"
  targets: [gfx950]
  grade: refused
  message: gfx950 needs TensorFlow 2.18.1 or later
  source: ROCm's compatibility matrix
- code: rocm-radeon-needs-2.21
  tensorflow: "<2.21"
  rocm: ">=10.1"
  targets: [gfx1100, gfx1101, gfx1102, gfx1103, gfx1200, gfx1201]
  grade: refused
  message: with this ROCm, AMD lists Radeon cards only for TensorFlow 2.21
  source: AMD-Ecosystem/ai-ecosystem docs/frameworks/tensorflow
- code: tensorrt-pin
  tensorflow: "==2.15.0"
  accelerator: cuda
  grade: refused
  message: its CUDA extra pins TensorRT wheels that cannot be installed
  source: the wheel's metadata, resolved against the index
- code: keras-needs-numpy-2
  tensorflow: ">=2.16,<2.18"
  constraints: ["keras<3.11"]
  message: newer Keras cannot reload a saved model with the NumPy 1 that this release needs
  source: installed and tried with Keras 3.10 and 3.16
- code: numpy-2.6
  tensorflow: ">=2.20"
  constraints: ["numpy<2.6"]
  message: NumPy 2.6 breaks the import
  source: installed and tried with 2.20.0, 2.21.0, 2.22.0 and 2.22.1
- code: cudnn-dropped-gpu
  tensorflow: ">=2.20"
  capability: "<7.5"
  glibc: ">=2.27"
  constraints: ["nvidia-cudnn-cu12==9.10.2.21"]
  cudnn: "9.10"
  message: cuDNN 9.11 dropped GPUs older than Turing
  source: "cuDNN support matrices; immich-app/immich#23110"
- code: cudnn-needs-newer-glibc
  tensorflow: "==2.20.*"
  accelerator: cuda
  glibc: "<2.27"
  constraints: ["nvidia-cudnn-cu12<9.6"]
  cudnn: "9.5"
  message: newer cuDNN wheels need glibc 2.27
  source: the wheels' platform tags
- code: cudnn-too-old-for-xla
  tensorflow: ">=2.21"
  capability: ">=7.5"
  unless_capability: "<7.5"
  constraints: ["nvidia-cudnn-cu12>=9.24.0.43"]
  message: with the older cuDNN that the metadata allows, XLA finds no way to train a convolution
  source: "aws/deep-learning-containers#6418"
- code: no-proven-cudnn
  tensorflow: ">=2.21"
  capability: "<7.5"
  grade: unproven
  message: its XLA is known to train convolutions only with a cuDNN that has dropped GPUs older than Turing
  source: "aws/deep-learning-containers#6418; cuDNN support matrices"
- code: ptxas-miscompiles
  cuda: ">=12,<12.7"
  capability: ">=9.0"
  constraints: ["nvidia-cuda-nvcc-cu12==12.6.85"]
  cured: "nvidia-cuda-nvcc-cu12>=12.6.85"
  message: ptxas from 12.0 to 12.6.77 can miscompile XLA's kernels for Hopper and later cards
  source: "openxla/xla#19927"
# These come with a cured ptxas, which a requirement could still replace with an older one.
- code: ptxas-may-miscompile
  like: ptxas-miscompiles
  cuda: ">=12.7,<13"
  constraints: ["nvidia-cuda-nvcc-cu12>=12.6.85"]
- code: blackwell-invalid-ptx
  tensorflow: "<2.21"
  capability: ">=10"
  grade: refused
  message: it has no code for Blackwell, and its PTX fails there with CUDA_ERROR_INVALID_PTX
  source: "tensorflow/tensorflow#99592, #101746"
- code: blackwell-unproven
  tensorflow: ">=2.21"
  capability: ">=10"
  grade: unproven
  message: on Blackwell some users train with it, and others report that XLA aborts
  source: "tensorflow/tensorflow#111958"
