---
# The vendors' TensorFlow images. Of two with the same grade and release, the first is taken.
# No registry was asked: each tag is one that its source shows in use. Not every patch release has an image.
- reference: tensorflow/tensorflow:1.15.5-gpu
  tensorflow: 1.15.5
  accelerator: cuda
  cuda: "10.0"
  capability: ">=3.5,<8"
  source: the CUDA and the GPU code of the same release's wheel; tensorflow/tensorflow tensorflow/tools/dockerfiles
- {reference: "tensorflow/tensorflow:2.4.3-gpu", like: "tensorflow/tensorflow:1.15.5-gpu", tensorflow: 2.4.3, cuda: "11.0", capability: ">=3.5,<9"}
- {reference: "tensorflow/tensorflow:2.5.1-gpu", like: "tensorflow/tensorflow:2.4.3-gpu", tensorflow: 2.5.1, cuda: "11.2"}
- {reference: "tensorflow/tensorflow:2.6.1-gpu", like: "tensorflow/tensorflow:2.5.1-gpu", tensorflow: 2.6.1}
- {reference: "tensorflow/tensorflow:2.7.4-gpu", like: "tensorflow/tensorflow:2.5.1-gpu", tensorflow: 2.7.4}
- {reference: "tensorflow/tensorflow:2.8.4-gpu", like: "tensorflow/tensorflow:2.5.1-gpu", tensorflow: 2.8.4}
- {reference: "tensorflow/tensorflow:2.9.3-gpu", like: "tensorflow/tensorflow:2.5.1-gpu", tensorflow: 2.9.3}
- {reference: "tensorflow/tensorflow:2.10.1-gpu", like: "tensorflow/tensorflow:2.5.1-gpu", tensorflow: 2.10.1}
- {reference: "tensorflow/tensorflow:2.11.1-gpu", like: "tensorflow/tensorflow:2.5.1-gpu", tensorflow: 2.11.1, python: "3.8"}
- {reference: "tensorflow/tensorflow:2.12.0-gpu", like: "tensorflow/tensorflow:2.5.1-gpu", tensorflow: 2.12.0, cuda: "11.8"}
- {reference: "tensorflow/tensorflow:2.13.0-gpu", like: "tensorflow/tensorflow:2.12.0-gpu", tensorflow: 2.13.0}
- {reference: "tensorflow/tensorflow:2.14.0-gpu", like: "tensorflow/tensorflow:2.12.0-gpu", tensorflow: 2.14.0}
- reference: tensorflow/tensorflow:2.15.0-gpu
  tensorflow: 2.15.0
  accelerator: cuda
  python: "3.11"
  cuda: "12.3"
  capability: ">=5,<10"
  grade: unproven
  note: some report that it finds no GPU
  source: tensorflow/build tensorflow_runtime_dockerfiles; tensorflow/tensorflow#62412
- {reference: "tensorflow/tensorflow:2.16.2-gpu", like: "tensorflow/tensorflow:2.15.0-gpu", tensorflow: 2.16.2, keras: "3", grade: native, note: ""}
- {reference: "tensorflow/tensorflow:2.17.0-gpu", like: "tensorflow/tensorflow:2.16.2-gpu", tensorflow: 2.17.0, capability: ">=6,<10"}
- reference: tensorflow/tensorflow:2.18.0-gpu
  like: tensorflow/tensorflow:2.17.0-gpu
  tensorflow: 2.18.0
  grade: refused
  note: it has cuDNN 8, and its TensorFlow needs 9
  source: "tensorflow/build#217; tensorflow/tensorflow#80538 and #94593"
- reference: tensorflow/tensorflow:2.19.0-gpu
  like: tensorflow/tensorflow:2.18.0-gpu
  tensorflow: 2.19.0
  grade: unproven
  note: it is reported to lack the cuDNN 9 that its TensorFlow needs
- {reference: "tensorflow/tensorflow:2.20.0-gpu", like: "tensorflow/tensorflow:2.19.0-gpu", tensorflow: 2.20.0}
- {reference: "tensorflow/tensorflow:2.21.0-gpu", like: "tensorflow/tensorflow:2.19.0-gpu", tensorflow: 2.21.0}

- reference: tensorflow/tensorflow:1.15.5
  tensorflow: 1.15.5
  accelerator: cpu
  source: inferred from the GPU tag, which tensorflow/build publishes along with it
- {reference: "tensorflow/tensorflow:2.11.1", like: "tensorflow/tensorflow:1.15.5", tensorflow: 2.11.1, python: "3.8"}
- {reference: "tensorflow/tensorflow:2.15.0", like: "tensorflow/tensorflow:1.15.5", tensorflow: 2.15.0, python: "3.11"}
- {reference: "tensorflow/tensorflow:2.16.2", like: "tensorflow/tensorflow:2.15.0", tensorflow: 2.16.2, keras: "3"}
- {reference: "tensorflow/tensorflow:2.17.0", like: "tensorflow/tensorflow:2.16.2", tensorflow: 2.17.0}
- {reference: "tensorflow/tensorflow:2.18.0", like: "tensorflow/tensorflow:2.16.2", tensorflow: 2.18.0}
- {reference: "tensorflow/tensorflow:2.19.0", like: "tensorflow/tensorflow:2.16.2", tensorflow: 2.19.0}
- {reference: "tensorflow/tensorflow:2.20.0", like: "tensorflow/tensorflow:2.16.2", tensorflow: 2.20.0}
- {reference: "tensorflow/tensorflow:2.21.0", like: "tensorflow/tensorflow:2.16.2", tensorflow: 2.21.0}

- reference: nvcr.io/nvidia/tensorflow:23.03-tf1-py3
  tensorflow: 1.15.5
  accelerator: cuda
  python: "3.8"
  cuda: "12.1"
  capability: ">=6,<10"
  machines: [x86_64, aarch64]
  source: NVIDIA's TensorFlow release notes for 21.10 (Arm) and 23.01 (cards); users' reports of this tag
- reference: nvcr.io/nvidia/tensorflow:25.02-tf2-py3
  like: nvcr.io/nvidia/tensorflow:23.03-tf1-py3
  tensorflow: 2.17.0
  python: "3.12"
  cuda: "12.8"
  capability: ">=7.5"
  source: users' reports of this tag on Blackwell; the oldest card is a cautious guess, and Arm and Keras follow earlier tags

# Each serves the targets of its row in rocm.yml.
- reference: rocm/tensorflow:rocm3.5-tf2.2-dev
  tensorflow: 2.2.0
  accelerator: rocm
  rocm: 3.5.1
  grade: unproven
  note: there is no report of it running on a current kernel
  source: singularityhub/shpc-registry rocm/tensorflow; AMD's TensorFlow installation pages
- {reference: "rocm/tensorflow:rocm5.7-tf2.13-dev", like: "rocm/tensorflow:rocm3.5-tf2.2-dev", tensorflow: 2.13.0, rocm: "5.7", grade: native, note: ""}
- {reference: "rocm/tensorflow:rocm6.2-py3.9-tf2.16-dev", like: "rocm/tensorflow:rocm5.7-tf2.13-dev", tensorflow: 2.16.1, python: "3.9", rocm: "6.2",
   keras: "3"}
- {reference: "rocm/tensorflow:rocm6.4.2-py3.12-tf2.18-dev", like: "rocm/tensorflow:rocm6.2-py3.9-tf2.16-dev", tensorflow: 2.18.1, python: "3.12", rocm: 6.4.2}
- {reference: "rocm/tensorflow:rocm7.0-py3.12-tf2.19-dev", like: "rocm/tensorflow:rocm6.4.2-py3.12-tf2.18-dev", tensorflow: 2.19.1, rocm: "7.0"}
- {reference: "rocm/tensorflow:rocm7.2.1-py3.12-tf2.20-dev", like: "rocm/tensorflow:rocm7.0-py3.12-tf2.19-dev", tensorflow: 2.20.0, rocm: "7.2"}
- {reference: "rocm/tensorflow:rocm7.14.1-ubuntu24.04-py3.12-tf2.21", like: "rocm/tensorflow:rocm7.0-py3.12-tf2.19-dev", tensorflow: 2.21.0, rocm: 7.14.1}
- reference: rocm/tensorflow:rocm10.2-ubuntu24.04-py3.12-tf2.21
  like: rocm/tensorflow:rocm7.14.1-ubuntu24.04-py3.12-tf2.21
  rocm: 10.2.0
  source: AMD-Ecosystem/ai-ecosystem docs/frameworks/tensorflow/include/rocm10.2.0-docker.rst
- {reference: "rocm/tensorflow:rocm10.2-ubuntu24.04-py3.12-tf2.20", like: "rocm/tensorflow:rocm10.2-ubuntu24.04-py3.12-tf2.21", tensorflow: 2.20.0}
