---
namespace: gpulab
name: stack
version: 0.1.0
readme: README.md
authors:
  - gpulab.stack contributors
description: Takes a Linux host or fleet to a TensorFlow that provably computes on its GPU, or says why it cannot.
license:
  - GPL-3.0-or-later
tags: [linux, infrastructure, gpu, nvidia, cuda, tensorflow, conda]
repository: https://example.invalid/gpulab/stack # Galaxy requires one; the project has no public home yet.
dependencies: {}
build_ignore:
  - .*
  - "*/__pycache__"
  - molecule
  - pyproject.toml
  - tests
  - tools
