"""What an environment is built from."""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass, field

from .. import _store
from .._secret import Secret
from .._store import Json
from .._text import MASK, holds_credentials, is_secret_name, redact

# These steer or describe a build. A change in them alone is no reason to build again.
_ADVISORY = ("preferences", "wheels_first", "wheel_sources", "mirrors", "labels", "locked", "bundled")


@dataclass(frozen=True)
class Recipe:
    channels: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    pip: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    # From the user's `--hash` options: for a project's name, the SHA-256 digests of the files that may be installed.
    hashes: dict[str, list[str]] = field(default_factory=dict)
    # Distributions that are resolved but not installed, because another one has their files.
    omit: list[str] = field(default_factory=list)
    # File name patterns of the libraries to load before TensorFlow, dependencies first.
    preload: list[str] = field(default_factory=list)
    # PCI ids or addresses of the cards that TensorFlow must not see.
    hidden_gpus: list[str] = field(default_factory=list)
    # The ROCm under TensorFlow: its version, its folder unless it comes as wheels, its parts and the gfx targets.
    rocm: Json = field(default_factory=dict)
    # The image that has Python and TensorFlow. With one there are no conda packages, and `pip` goes on top.
    image: str = ""
    # A vendor's index or folder of wheels: its `kind`, and its `path` below a `mirror`.
    wheel_sources: list[Json] = field(default_factory=list)
    # Addresses, by their names in gpu_host_mirrors. They may hold credentials.
    mirrors: dict[str, Secret] = field(default_factory=dict)
    # A date after which uploads are ignored, and the distributions that it does not bind.
    as_of: str = ""
    timeless: list[str] = field(default_factory=list)
    # For tested sets only: with other requirements, wheels alone can mean a release that is years old.
    wheels_first: bool = False
    # `name==version` that the resolver takes unless a requirement rules it out.
    preferences: list[str] = field(default_factory=list)
    labels: Json = field(default_factory=dict)
    # A lock's `conda` and `pip` packages or `image` digest, which are installed in place of resolving.
    locked: Json = field(default_factory=dict)
    # A bundle's file for each of them, under `conda NAME` or `pip NAME`: its `path`, `sha256` and `size`.
    bundled: Json = field(default_factory=dict)

    def essentials(self) -> Json:
        fields = {key: value for key, value in dataclasses.asdict(self).items() if value and key not in _ADVISORY}
        return {
            key: sorted(set(value)) if key in ("packages", "pip", "constraints") else value
            for key, value in fields.items()
        }

    def fingerprint(self) -> str:
        return _store.fingerprint([self.essentials(), self.locked, self.bundled])

    def text(self) -> str:
        """One line per item, for diffs. A record that release 1.0.0 wrote may hold a token, which is not shown."""
        lines = [f"image: {self.image}"] if self.image else [f"channel: {channel}" for channel in self.channels]
        lines += [f"conda: {package}" for package in sorted(self.packages)]
        lines += [f"pip: {requirement}" for requirement in sorted(self.pip)]
        lines += [f"constraint: {constraint}" for constraint in sorted(self.constraints)]
        lines += [f"hash: {name} sha256:{each}" for name in sorted(self.hashes) for each in self.hashes[name]]
        lines += [
            f"variable: {name}={MASK if is_secret_name(name) else value}"
            for name, value in sorted(self.variables.items())
        ]
        lines += [f"hidden GPU: {card}" for card in self.hidden_gpus]
        lines += [f"ROCm: {self.rocm['version']} {self.rocm['folder']}".strip()] if self.rocm else []
        lines += [f"as of: {self.as_of}"] if self.as_of else []
        return "".join(f"{redact(line) if holds_credentials(line) else line}\n" for line in lines)


def project_name(requirement: str) -> str:
    """The normalised name that a pip requirement starts with."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement, maxsplit=1)[0]).lower()
