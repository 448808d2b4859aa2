---
minor_changes:
  - >-
    doctor - it examines PyTorch and JAX environments too, and each framework of a Python that holds several.
    A fix names the build that pip can put in place of one that does not fit the cards or the driver.
  - doctor - the finding ``several-cuda-majors`` names NVIDIA's wheels for two CUDA releases that overwrite each other.
  - benchmark - it also runs in a PyTorch or JAX environment, and compares only figures of the same framework and release.
