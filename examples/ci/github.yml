---
# For .github/workflows, on a self-hosted runner that booted a baked image.
name: GPU tests
"on": [push]
permissions:
  contents: read
jobs:
  test:
    runs-on: [self-hosted, linux, gpu]
    steps:
      - name: Stop if the machine failed its verification at boot
        run: systemctl is-active gpulab-verify.service
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - name: Test
        run: /opt/gpulab/envs/tensorflow/bin/python -m pytest
