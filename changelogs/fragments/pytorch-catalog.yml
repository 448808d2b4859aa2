---
minor_changes:
  - >-
    pytorch - the plan chooses among the CUDA, ROCm and CPU builds of every release from 1.7, from the cards, the driver,
    the OS and your packages. torchvision and torchaudio always match, and ``pytorch_variant`` names one build.
  - The compatibility page has tables for PyTorch and JAX.
