---
# The ways to get a driver, best first. systems.yml gives the branches that each has on a system.
# In a name, BRANCH stands for the branch, and OPEN for `-open` with the open module.
- name: ubuntu-signed
  origin: distribution
  module: nvidia-headless-no-dkms-BRANCH-serverOPEN
  compute: [libnvidia-compute-BRANCH-server, nvidia-utils-BRANCH-server]
  desktop: [xserver-xorg-video-nvidia-BRANCH-server, libnvidia-gl-BRANCH-server]
  fabric: [nvidia-fabricmanager-BRANCH]
  prebuilt: linux-modules-nvidia-BRANCH-serverOPEN
  components: [restricted, universe, multiverse]
  source: packages.ubuntu.com; NVIDIA/ansible-role-nvidia-driver

- name: nvidia-ubuntu-numbered
  origin: nvidia
  module: nvidia-dkms-BRANCHOPEN
  compute: [libnvidia-compute-BRANCH]
  optional: [nvidia-utils-BRANCH, nvidia-compute-utils-BRANCH, nvidia-persistenced, nvidia-modprobe]
  desktop: [xserver-xorg-video-nvidia-BRANCH, libnvidia-gl-BRANCH]
  fabric: [nvidia-fabricmanager, nvidia-fabricmanager-BRANCH]
  source: NVIDIA's driver installation guide; NVIDIA/gpu-driver-container
- name: nvidia-ubuntu
  like: nvidia-ubuntu-numbered
  module: nvidia-dkmsOPEN
  compute: [libnvidia-compute]
  optional: [nvidia-persistenced, nvidia-modprobe]
  desktop: [xserver-xorg-video-nvidia, libnvidia-gl]
- name: nvidia-debian
  like: nvidia-ubuntu
  module: nvidia-kernelOPEN-dkms
  compute: [nvidia-driver-cuda]
  desktop: [nvidia-driver]
  components: [contrib]
- name: nvidia-rhel
  like: nvidia-ubuntu
  module: kmod-nvidia-latest-dkms
  open_module: kmod-nvidia-open-dkms
  compute: [nvidia-driver-cuda]
  desktop: [nvidia-driver]
  fabric: [nvidia-fabricmanager, nvidia-fabric-manager]

- {name: ubuntu, like: ubuntu-signed, module: nvidia-dkms-BRANCH-serverOPEN, prebuilt: "", optional: [nvidia-compute-utils-BRANCH-server]}
# Ubuntu's desktop series, which ubuntu-drivers installs. Only a host that has it gets it. It has no fabric manager.
- name: ubuntu-desktop-signed
  origin: distribution
  module: nvidia-kernel-source-BRANCHOPEN
  compute: [libnvidia-compute-BRANCH, nvidia-utils-BRANCH]
  optional: [nvidia-compute-utils-BRANCH]
  desktop: [xserver-xorg-video-nvidia-BRANCH, libnvidia-gl-BRANCH]
  prebuilt: linux-modules-nvidia-BRANCHOPEN
  components: [restricted, universe, multiverse]
  source: debian/control of canonical/nvidia-graphics-drivers; canonical/ubuntu-drivers-common
- {name: ubuntu-desktop, like: ubuntu-desktop-signed, module: nvidia-dkms-BRANCHOPEN, prebuilt: ""}
- name: debian
  origin: distribution
  module: nvidiaOPEN-kernel-dkms
  compute: [libcuda1, nvidia-smi]
  desktop: [nvidia-driver]
  unversioned: [nvidia-persistenced]
  components: [contrib, non-free, non-free-firmware]
  source: Debian's package indexes
- name: debian-tesla
  like: debian
  module: nvidia-tesla-BRANCH-kernel-dkms
  compute: [libnvidia-tesla-BRANCH-cuda1, nvidia-tesla-BRANCH-smi]
  desktop: [nvidia-tesla-BRANCH-driver]
