---
# What the packages that are used with JAX do not declare. A row applies where all of its conditions hold.
- code: keras-export
  packages: [keras, keras-hub, keras-nlp, keras-cv, keras-tuner, scikeras]
  release: ">=0.4.24,<0.4.30"
  constraints: ["keras<3.12"]
  message: newer Keras declares JAX 0.4.20 as its minimum, but imports jax.export, which came with 0.4.30
  source: installed 3.16.0, which fails with 0.4.23 and trains with 0.4.30, and 3.11.3 with 0.4.25; the wheels between
- code: keras-splash-attention
  like: keras-export
  release: "==0.4.23"
  constraints: ["keras<3.9.1"]
  message: newer Keras imports a kernel that came with JAX 0.4.24
  source: installed with 0.4.23, where Keras 3.11.3 fails and 3.9.0 trains; the wheels between
- code: flax-abstract-mesh
  packages: [flax]
  release: "<0.4.32"
  constraints: ["flax<0.10.4"]
  message: newer flax.nnx imports a class that came with JAX 0.4.32
  source: installed with 0.4.30, where flax 0.10.4 fails and 0.10.3 works; the wheels between
- code: flax-python-3.14
  packages: [flax]
  release: "<0.8.1"
  python: ">=3.14"
  refused: true
  message: flax imports on Python 3.14 only from 0.12.3, which needs JAX 0.8.1
  source: installed with 0.7.2, where the import fails; the wheels of flax 0.11.2 to 0.12.4
- code: orbax-tree
  packages: [orbax-checkpoint, orbax, flax]
  release: "<0.4.25"
  constraints: ["orbax-checkpoint<0.5.15"]
  message: newer orbax-checkpoint saves with jax.tree, which came with JAX 0.4.25
  source: installed with 0.4.23, where orbax-checkpoint 0.5.16 fails and 0.5.14 works; the wheels between
- code: cupy-cuda12
  packages: [cupy-cuda12x]
  cuda: ">=13"
  refused: true
  message: cupy-cuda12x loads the libraries of CUDA 12, and does not declare them
  source: the wheel's metadata
- code: cupy-cuda13
  like: cupy-cuda12
  packages: [cupy-cuda13x]
  cuda: "<13"
  message: cupy-cuda13x loads the libraries of CUDA 13, and does not declare them
