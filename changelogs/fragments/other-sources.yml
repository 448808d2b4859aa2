---
minor_changes:
  - "``gpu_host_mirrors`` has the source ``pytorch``, for PyTorch's own index. Only that project's own packages come from it, and never from PyPI."
  - "A framework's build can come from conda-forge. pip packages resolve against it, and its companions follow from conda-forge."
  - "Locks, bundles and personal environments serve PyTorch and JAX. A lock that holds either is in format 2."
