---
minor_changes:
  - The catalog has JAX from 0.4.23 to 0.12.1, for CUDA 12, CUDA 13, ROCm and the CPU. ``tools/check.py catalog jax`` measures its plugins.
  - PyTorch and JAX environments set ``KERAS_BACKEND``, and hold Keras to a release that runs on them.
  - A second framework among an environment's packages gets a release with the same CUDA libraries that serves the cards and the driver.
    Otherwise the plan is refused with the code ``second-framework``, and offers a combination or two environments.
  - The plan warns with ``cuda-unused`` where a second framework brings CUDA libraries that it cannot use.
breaking_changes:
  - A new environment can no longer have two major CUDA releases, such as TensorFlow 2.10 with a torch for CUDA 10 or 12.
    Installed and locked environments stay as they are.
