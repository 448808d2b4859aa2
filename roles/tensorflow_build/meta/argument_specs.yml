---
# Generated from plugins/plugin_utils/_frameworks/tensorflow/build_role.py by tools/check.py docs.
argument_specs:
  main:
    short_description: Build a TensorFlow wheel from source, once for a fleet
    description: It builds for the environments whose C(wheel) is V(build), and sets C(tensorflow_build_result).
    options:
      tensorflow_build_state:
        description:
          - V(present) or V(absent). V(absent) applies only when you run this role itself. It stops the builds on the build
            host, and deletes them and their tools from C(source-builds). The finished wheels on the controller stay.
        type: raw
        default: present
      tensorflow_build_host:
        description:
          - The inventory's name of the host that builds. It needs no GPU, and need not be in the play. Unset, a single host
            that lacks a wheel builds its own.
        type: str
      tensorflow_build_store:
        description:
          - The folder on the controller that keeps the wheels.
        type: raw
        default: ~/.local/share/gpulab-wheels
      tensorflow_build_folder:
        description:
          - The folder on the build host in which the working folder C(source-builds) is made. Unset, C(conda_env_root).
        type: str
      tensorflow_build_user:
        description:
          - Who runs the build, never root. Unset, an unused user id from 60700 under root, and otherwise the connecting user.
        type: str
      tensorflow_build_jobs:
        description:
          - How many compilers run at once. V(auto) is one per core, if each has 2 GB (3 GB with CUDA) of free memory beside
            Bazel's 3 GB.
        type: raw
        default: auto
      tensorflow_build_keep_cache:
        description:
          - Keep the sources and Bazel's cache after a build has succeeded.
          - A boolean.
        type: raw
        default: false
      tensorflow_build_source:
        description:
          - A tar archive of the sources, on the controller or at a URL; the environment must then name an exact version.
            Unset, the release's tag on GitHub.
        type: str
      tensorflow_build_source_sha256:
        description:
          - That archive's checksum. Unset, the catalog's; a URL needs a checksum from one of the two.
        type: str
      tensorflow_build_image:
        description:
          - A Docker image with Bazel, the compiler and CUDA, to build in.
        type: str
      tensorflow_build_toolchain:
        description:
          - For C(bazel), C(compiler), C(cuda), C(cudnn) and C(nccl), a tar archive on the controller, or a folder on the
            build host or in the image. C(bazel) may be the bare program.
          - A mapping.
        type: raw
        default: {}
      tensorflow_build_cuda:
        description:
          - The CUDA release to build with, such as V("11.4"), or V(auto).
        type: raw
        default: auto
      tensorflow_build_capabilities:
        description:
          - Compute capabilities beside those of the hosts' cards.
        type: list
        elements: raw
      tensorflow_build_options:
        description:
          - Further options of C(bazel build), each as V(--name=value).
        type: list
        elements: raw
