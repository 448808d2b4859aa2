"""The file in which NVIDIA or a cloud hands out the driver for vGPU guests. A plan goes by its name alone."""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from ...module_utils._base.errors import StackError
from ...module_utils._contracts.system_requests import InstallerKind
from . import values

_VERSION = re.compile(r"(?<![\d.])\d{3}\.\d{2,3}(?:\.\d{2})?(?!\d)")
_KINDS: dict[str, InstallerKind] = {"run": "run", "zip": "run", "deb": "deb", "rpm": "rpm"}
_EXAMPLE = "NVIDIA-Linux-x86_64-580.105.08-grid.run"


@dataclass(frozen=True)
class GuestInstaller:
    location: str  # A path on the controller, or a web address.
    name: str
    version: str
    kind: InstallerKind  # Of what the host gets. From NVIDIA's zip archive it gets the runfile.

    @property
    def is_remote(self) -> bool:
        return "://" in self.location


def parse(value: object, what: str) -> GuestInstaller:
    location = values.text(value, what)
    if "://" in location and not _is_plain_address(location):  # It may hold a secret, so it is not repeated.
        raise StackError(
            f"{what} takes only an http or https address with no login and no query. Download the file to the "
            "controller, as with `aws s3 cp` or `gcloud storage cp`, and give its path."
        )
    name = location.rpartition("/")[2]
    suffix, versions = name.rpartition(".")[2].lower(), _VERSION.findall(name)
    if suffix not in _KINDS or not versions:
        raise StackError(
            f"{what} names '{name}'. Give a .run, .deb, .rpm or .zip file under the name with which it was published, "
            f"which has the driver's version, such as {_EXAMPLE}."
        )
    if suffix != "zip" and "grid" not in name.lower():
        other = "the hypervisor's driver" if "vgpu" in name.lower() else "the ordinary driver, which drives no vGPU"
        raise StackError(
            f"{what} names '{name}', which is {other}. The driver for vGPU guests has `grid` in its name: {_EXAMPLE}."
        )
    # An archive's name ends in the versions of the Linux guests' driver and of the Windows guests'.
    return GuestInstaller(location, name, versions[-2:][0] if suffix == "zip" else versions[-1], _KINDS[suffix])


def checksum(value: object, what: str) -> str:
    """A SHA-256, also as `get_url` takes it and as `sha256sum` prints it."""
    found = re.fullmatch(r"(?:sha256:\s*)?([0-9a-f]{64})(\s.*)?", values.text(value, what).lower())
    if not found:
        raise StackError(f"{what} cannot be '{value}'. Give the 64 digits that `sha256sum` prints for the file.")
    return found.group(1)


def _is_plain_address(location: str) -> bool:
    try:
        parts = urlsplit(location)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and not ("@" in parts.netloc or parts.query or parts.fragment)
