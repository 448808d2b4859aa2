---
# What the published metadata does not say. A row applies where all of its conditions hold.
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
  tensorflow: ">=2.15,<2.20"
  capability: ">=9.0"
  warn: true
  message: its ptxas is older than 12.6.85 and can miscompile XLA kernels for Hopper; TensorFlow 2.20 has a fixed one
  source: "openxla/xla#19927"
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
