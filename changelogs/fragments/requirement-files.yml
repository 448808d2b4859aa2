---
minor_changes:
  - "``requirements_file`` also takes a pyproject.toml, with Poetry's tables and with extras as in ``pyproject.toml[dev]``."
  - A requirements file may be UTF-16, and may have pip's options, ``-e .``, variables that hold versions, and the paths that freezes pick up. What
    cannot be used is left out or mapped, and the plan names it. A private index is still refused.
  - Packages of Windows and macOS, of a system's freeze and of Python itself are left out, as are a freeze's CUDA libraries where they do not suit the
    build. ``sklearn`` means scikit-learn. Environments and locks that already have such lines stay as they are. To keep one of them in the next build,
    such as ``mkl-fft`` or ``torch==2.1.0+cpu``, name it in ``packages``.
  - A requirement of ``tensorflow==2.15.0`` takes 2.15.0.post1 on a CUDA host, and the plan says when a ``tensorflow-cpu`` line gets the GPU build.
  - A requirements file that names ``opencv-python`` works on a server, since a new environment gets the libraries that it loads from conda-forge.
