---
# What packages beside PyTorch do not declare. The matching torchvision and torchaudio are in releases.tsv.
- code: numpy
  release: ">=1.9"
  requirements: [numpy]
  message: PyTorch needs it to exchange arrays, and does not declare it
  source: the wheels' metadata
