"""Package lists of Ubuntu 24.04's kernels and NVIDIA drivers, with their makers' names, versions and relations.

Only the fields that decide an installation are kept. Each function names its source.
"""

from dataclasses import dataclass, field


@dataclass
class Deb:
    name: str
    version: str
    depends: str = ""
    role: str = ""  # A virtual package that it provides, conflicts with and replaces.
    replaces: str = ""
    files: dict = field(default_factory=dict)

    def control(self):
        fields = {
            "Package": self.name,
            "Version": self.version,
            "Architecture": "all",
            "Maintainer": "test lab",
            "Depends": self.depends.replace("(=)", f"(= {self.version})"),
            "Provides": self.role,
            "Conflicts": self.role,
            "Replaces": self.replaces or self.role,
            "Description": "stand-in",
        }
        return "".join(f"{name}: {value}\n" for name, value in fields.items() if value)


def _of_release(name, release):
    return f"{name} (<= {release}-1), {name} (>= {release})"


def driver(release, series="", revision="0ubuntu0.24.04.1"):
    """The open flavour. `series` is empty or `-server`.

    From debian/control and debian/changelog in the branches 580-noble and 580-server-noble of
    canonical/nvidia-graphics-drivers. With the revision 0ubuntu1, public `apt list` output shows the same names
    in NVIDIA's repository.
    """
    suffix, version = release.partition(".")[0] + series, f"{release}-{revision}"
    firmware, common = f"nvidia-firmware-{suffix}-{release}", _of_release(f"nvidia-kernel-common-{suffix}", release)
    source, compute = f"nvidia-kernel-source-{suffix}-open", f"libnvidia-compute-{suffix}"
    dkms, xorg = f"nvidia-dkms-{suffix}-open", f"xserver-xorg-video-nvidia-{suffix}"
    headless = f"{common}, {source} (=), {compute} (=), nvidia-compute-utils-{suffix} (=)"
    whole = (
        f"{headless}, {_of_release(dkms, release)}, nvidia-utils-{suffix} (=), libnvidia-gl-{suffix} (=), {xorg} (=)"
    )
    return [
        Deb(firmware, version),
        Deb(f"nvidia-kernel-common-{suffix}", version, firmware, "nvidia-kernel-common"),
        Deb(source, version, "", "nvidia-kernel-source"),
        Deb(dkms, version, f"dkms, {_of_release(source, release)}, {common}", "nvidia-dkms-kernel"),
        Deb(compute, version, common, "libnvidia-compute"),
        Deb(f"nvidia-utils-{suffix}", version, common, "nvidia-utils"),
        Deb(f"nvidia-compute-utils-{suffix}", version, compute, "nvidia-compute-utils"),
        Deb(f"libnvidia-gl-{suffix}", version, common, "libnvidia-gl"),
        Deb(xorg, version, "", "xorg-driver-binary"),
        Deb(f"nvidia-headless-no-dkms-{suffix}-open", version, headless),
        Deb(f"nvidia-driver-{suffix}-open", version, whole),
    ]


def kernel_name(abi):
    return f"6.8.0-{abi}-generic"


def _kernel_version(abi):
    return f"6.8.0-{abi}.{abi + 1}"


def kernel(abi):
    name, version = kernel_name(abi), _kernel_version(abi)
    return [Deb(f"linux-image-{name}", version), Deb(f"linux-headers-{name}", version)]


def trackers(abi, series="generic"):
    """Both series lead to the generic kernel, as canonical/ubuntu-drivers-common's detect.py relies on."""
    name, version = kernel_name(abi), _kernel_version(abi)
    return [
        Deb(f"linux-image-{series}", version, f"linux-image-{name}"),
        Deb(f"linux-headers-{series}", version, f"linux-headers-{name}"),
        Deb(f"linux-{series}", version, f"linux-image-{series} (=), linux-headers-{series} (=)"),
    ]


def signed(abi, release, series="-server"):
    """A kernel's module, and the package that follows kernel updates.

    From the linux-restricted-modules record in the manual of NVIDIA's GPU Operator ("Precompiled Driver
    Containers"). The second name is the one that ubuntu-drivers-common looks for.
    """
    suffix, name, version = release.partition(".")[0] + series, kernel_name(abi), f"{_kernel_version(abi)}+1"
    prefix, common = f"linux-modules-nvidia-{suffix}-open", _of_release(f"nvidia-kernel-common-{suffix}", release)
    return [
        Deb(f"{prefix}-{name}", version, f"linux-image-{name} | linux-image-unsigned-{name}, {common}"),
        Deb(f"{prefix}-generic", version, f"{prefix}-{name} (=), {common}"),
    ]


TOOLS = [Deb(name, "1") for name in ("dkms", "dpkg-repack", "mokutil", "openssl")]
