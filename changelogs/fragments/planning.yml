---
breaking_changes:
  - >-
    Planning - On Hopper and later cards, TensorFlow 2.15 to 2.19 now get ptxas 12.6.85, even if your requirements pin
    an older one, because the older ones can compute wrong results there. The next ``site`` builds a new generation,
    which needs the package index, also for a container. With a lock or a bundle, run ``lock`` or ``bundle`` with
    ``-e gpu_host_lock_update=true``. If the old pin has a ``--hash``, change that line.
  - >-
    Planning - On an H100 or H200 with a driver before 555, release 1.0.0 planned a TensorFlow whose elementwise kernels
    that driver cannot load. ``auto`` now takes 2.16 on driver 535, and 2.18 on 545 and 550. A later release is refused
    there, also in TensorFlow's own images, unless the run may upgrade the driver or the environment has already
    computed on it. Upgrade the driver to the branch that the refusal names, or ask for an older release.
  - >-
    Planning - ``stack_plan`` now refuses what ``site`` refuses, and the warning ``unknown-os`` is gone. To ask about a
    system on which the roles install no driver, describe its driver too, as in
    ``host: {os: fedora 42, gpus: [T4], nvidia_driver: "580.95.05"}``. A driver that you describe counts as someone
    else's and is kept; add ``installed_by_us: [nvidia]`` to the host to let the plan replace it.
  - >-
    Planning - ``plan`` now runs ``site`` in check mode, so its hosts need to reach their package repositories where a
    driver or a toolkit would change. ``plan`` and ``--check`` also resolve your packages against the package index,
    unless they are built or locked. A conflict among them now fails the run, and a busy host or a repository that does
    not answer gives a warning. To get only the choice of versions, without the network, use the module ``stack_plan``.
  - >-
    Planning - The catalog's defect ``rocm-no-gfx942-code`` is gone, because the catalog now knows which cards each
    wheel has code for. If ``gpu_host_catalog`` has a row for that defect, delete it.
minor_changes:
  - >-
    Planning - The catalog's GPU code is now measured from the real wheels, so the plan knows which driver each release
    needs on each card. The compatibility page lists those drivers. Your own wheel is judged by the GPU code in it.
  - >-
    Planning - The catalog has TensorFlow 2.22.1, which ``auto`` takes for new environments, and AMD's images of ROCm
    10.2 with TensorFlow 2.20 and 2.21.
  - >-
    Planning - You can ask for a patch release that is newer than the catalog, by its full version. A newer minor
    release is refused with the row to add to ``gpu_host_catalog``.
  - >-
    Planning - A version limit that a new release of the collection adds rebuilds only the environments that break it.
  - >-
    Planning - ``gpu_host_gpus`` and ``stack_plan`` take AWS, Azure and Google instance types, such as ``g5.xlarge``,
    and the names of vGPU profiles, MIG instances and Strix Halo.
  - >-
    Planning - The plan says who may open AMD's GPUs. Where the only GPU is an integrated one that ROCm supports, such
    as a Radeon 8060S, the plan and the doctor say what ``accelerator: rocm`` would give.
  - >-
    Planning - An entry of ``stack_plan``'s ``environments`` may name its ``framework``. Each planned environment has
    the new keys ``framework``, ``version``, ``capabilities`` and ``measured``, and a role's plan has ``lock``, the path
    of the lock that it follows.
  - >-
    Planning - ``gpu_facts`` has the new facts ``installed_by_us``, ``amd_access_rules`` and ``cloud``, and for each
    card ``subsystem_id``, ``vgpu`` and ``vgpu_manager``.
  - >-
    Planning - A host whose default Python is too old, as on Enterprise Linux 8, is told which Python to install or to
    name.
  - >-
    Frameworks - PyTorch comes from PyPI, conda-forge or its own index, whichever suits the cards and the driver, and
    ``pytorch_variant`` names one build. torchvision and torchaudio always match it. ``gpu_host_mirrors`` has the new
    source ``pytorch`` for that index.
  - >-
    Frameworks - PyTorch and JAX environments set ``KERAS_BACKEND``, and keep Keras at a release that runs on them.
  - >-
    Frameworks - The quick start takes the names of frameworks, as in ``tools/quickstart.py pytorch``. In a clone,
    ``tools/prove.py`` runs the verification on a machine's GPUs with any Python that has a framework, and needs no
    network, root or Ansible.
bugfixes:
  - >-
    Planning - A refusal offers a vendor's image that works, even if a requirements file pins another patch release,
    such as ``tensorflow==1.15``.
  - >-
    Planning - On a Jetson, the plan and the doctor say that its GPU needs NVIDIA's Jetson build. The plan used to give
    a CPU build without saying why, or offer an image for servers, and the doctor advised reseating the card.
  - >-
    Planning - A host that you describe with a GH200, GB200, GB300 or GB10 and no ``arch`` is planned as aarch64.
  - >-
    Planning - In ``gpu_host_gpus``, a name that several editions of a card share, such as ``RTX PRO 6000``, no longer
    hides all but one of them.
  - >-
    Planning - A pre-release such as ``2.22.0rc0`` counts as older than its final release, and a suffix such as
    ``+cu128`` no longer makes a release newer.
