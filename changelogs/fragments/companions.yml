---
minor_changes:
  - >-
    The catalog's new table ``companions`` makes up for what the packages beside TensorFlow do not declare, such as
    tensorflow-hub, tensorflow-probability, tensorflow-addons, tensorflow-datasets and torch. Your own pins win.
  - >-
    An unpinned ``transformers`` now stays below 5, the first release without TensorFlow models. Write ``transformers>=5``
    to keep getting that when an environment is next built.
bugfixes:
  - >-
    TensorBoard is now in every new environment, and starts. Before, TensorFlow 2.21 and later had none, and with 2.5 to
    2.20 it failed for lack of ``pkg_resources``. Environments and locks that you have stay as they are. To mend one, add
    ``tensorboard`` to its packages, or run ``gpulab.stack.lock`` with ``gpu_host_lock_update``.
  - A new environment with Flask before 2.3, ``keras2onnx`` or ``tensorflowjs`` gets releases with which these can be imported.
