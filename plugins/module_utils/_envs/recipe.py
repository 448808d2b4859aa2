"""What an environment is built from."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import re
from dataclasses import dataclass, field

from .._store import Json

# These steer or describe a build. A change in them alone is no reason to build again.
_ADVISORY = ("preferences", "labels")


@dataclass(frozen=True)
class Recipe:
    channels: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    pip: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    # Distributions that are resolved but not installed, because another one has their files.
    omit: list[str] = field(default_factory=list)
    # File name patterns of the libraries to load before TensorFlow, dependencies first.
    preload: list[str] = field(default_factory=list)
    # `name==version` that the resolver takes unless a requirement rules it out.
    preferences: list[str] = field(default_factory=list)
    labels: Json = field(default_factory=dict)

    def essentials(self) -> Json:
        fields = {key: value for key, value in dataclasses.asdict(self).items() if value and key not in _ADVISORY}
        return {
            key: sorted(set(value)) if key in ("packages", "pip", "constraints") else value
            for key, value in fields.items()
        }

    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.essentials(), sort_keys=True).encode()).hexdigest()

    def text(self) -> str:
        """One line per item, for diffs."""
        lines = [f"channel: {channel}" for channel in self.channels]
        lines += [f"conda: {package}" for package in sorted(self.packages)]
        lines += [f"pip: {requirement}" for requirement in sorted(self.pip)]
        lines += [f"constraint: {constraint}" for constraint in sorted(self.constraints)]
        lines += [f"variable: {name}={value}" for name, value in sorted(self.variables.items())]
        return "".join(f"{line}\n" for line in lines)


def project_name(requirement: str) -> str:
    """The normalised name that a pip requirement starts with."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement, maxsplit=1)[0]).lower()
