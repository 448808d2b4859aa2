---
# Operating systems, named by os-release's ID and VERSION_ID. `drivers` are the branches that are
# packaged for each, by NVIDIA or by the distribution.
- name: ubuntu 22.04
  glibc: "2.35"
  drivers: ">=470"
  source: the distribution's libc package; NVIDIA's driver installation guide; packages.ubuntu.com
- {name: ubuntu 18.04, like: ubuntu 22.04, glibc: "2.27", drivers: "<=530"}
- {name: ubuntu 20.04, like: ubuntu 22.04, glibc: "2.31", drivers: "<=575"}
- {name: ubuntu 24.04, like: ubuntu 22.04, glibc: "2.39"}
- {name: ubuntu 26.04, like: ubuntu 22.04, glibc: "2.39", drivers: ">=580", source: packages.ubuntu.com; glibc is a lower bound}
- {name: pop 22.04, like: ubuntu 22.04, base: ubuntu 22.04, aliases: [linuxmint 21]}
- {name: pop 24.04, like: ubuntu 24.04, base: ubuntu 24.04, aliases: [linuxmint 22]}
- name: debian 12
  glibc: "2.36"
  drivers: ">=470"
  source: "Debian's package indexes; NVIDIA/cuda-repo-management#38"
- name: debian 13
  glibc: "2.41"
  drivers: ">=550,!=570,!=575,!=580"
  source: "Debian's package indexes; NVIDIA/cuda-repo-management#38"
- name: rhel 9
  aliases: [rocky 9, almalinux 9, centos 9, ol 9]
  glibc: "2.34"
  drivers: ">=535"
  source: the distribution's glibc package; NVIDIA's driver installation guide
- {name: rhel 7, like: rhel 9, aliases: [centos 7, ol 7], glibc: "2.17", drivers: "<=550"}
- {name: rhel 8, like: rhel 9, aliases: [rocky 8, almalinux 8, centos 8, ol 8], glibc: "2.28", drivers: ">=470"}
- {name: rhel 10, like: rhel 9, aliases: [rocky 10, almalinux 10, centos 10, ol 10], glibc: "2.39", drivers: ">=580"}
