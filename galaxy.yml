---
namespace: gpulab
name: stack
version: 2.0.0
readme: README.md
authors:
  - gpulab.stack contributors
description: Takes a Linux host or fleet to a TensorFlow, PyTorch or JAX that provably computes on its GPU, or says why it cannot.
license:
  - GPL-3.0-or-later
tags: [linux, infrastructure, gpu, nvidia, cuda, tensorflow, pytorch, jax, conda]
repository: https://example.invalid/gpulab/stack # Galaxy requires one; the project has no public home yet.
dependencies: {}
build_ignore:
  - .*
  - "*/.*"
  - "*.tar.gz"
  - examples/lab/collections # From running that example in place.
  - gpulab.lock # This and the next come from a quickstart in the checkout.
  - gpulab-record-*.json
  - molecule
  - pyproject.toml
  - tests
  - tools/catalog # Of the tools, users get the quick start and what it imports.
  - tools/check.py
  - tools/docs
  - tools/newest
  - tools/prove.py
  - tools/refresh_*.py
