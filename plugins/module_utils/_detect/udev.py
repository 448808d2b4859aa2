"""The site's own udev rules on who may open AMD's device nodes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Iterator

from . import amd
from .sysroot import Sysroot

# The last rule wins, and amdgpu-dkms brings one of its own.
OUR_FILE = "/etc/udev/rules.d/99-gpulab-amdgpu.rules"
_FOLDERS = ("/usr/local/lib/udev/rules.d", "/run/udev/rules.d", "/etc/udev/rules.d")  # Packages use /usr/lib.
_PAIR = re.compile(r'(\w+)(?:\{[^}]*\})?\s*(==|!=|:=|\+=|=)\s*e?"([^"]*)"')
_NODES = {
    "kfd": {"SUBSYSTEM": ["kfd"], "KERNEL": ["kfd"]},
    "render": {"SUBSYSTEM": ["drm"], "KERNEL": [f"renderD{minor}" for minor in range(128, 256)]},
}


@dataclass(frozen=True)
class Rule:
    file: str
    node: str  # kfd or render
    mode: int | None
    group: str | None

    @property
    def restricts(self) -> bool:
        return self.mode is None or self.mode & 0o006 != 0o006


def site_rules(root: Sysroot) -> list[Rule]:
    """In the order in which udev applies them."""
    files = {name: f"{folder}/{name}" for folder in _FOLDERS for name in root.names(folder) if name.endswith(".rules")}
    found = []
    for name, file in sorted(files.items()):
        rules = [] if file == OUR_FILE else list(_rules(root, file))
        found += [] if _is_amds_own(root, name, rules) else rules
    return found


def site_files(root: Sysroot) -> list[str]:
    return list(dict.fromkeys(rule.file for rule in site_rules(root)))


def _rules(root: Sysroot, file: str) -> Iterator[Rule]:
    """Those that set the owner, group or mode of such a node. Conditions other than its name are taken to hold."""
    lines = [line for line in root.text(file).splitlines() if not line.lstrip().startswith("#")]
    for line in "\n".join(lines).replace("\\\n", "").splitlines():
        pairs = _PAIR.findall(line)
        matches = {key: value.split("|") for key, operator, value in pairs if operator == "=="}
        sets = {key: value for key, operator, value in pairs if operator in ("=", ":=")}
        drivers = matches.get("DRIVERS", ["amdgpu"])
        if not (sets.keys() & {"MODE", "GROUP", "OWNER"} and _any_match(["amdgpu"], drivers)):
            continue
        mode = int(sets["MODE"], 8) if re.fullmatch("[0-7]+", sets.get("MODE", "")) else None
        for node, names in _NODES.items():
            fits = [_any_match(names[key], matches[key]) for key in names if key in matches]
            if all(fits) and (fits or (node == "render" and "DRIVERS" in matches)):
                yield Rule(file, node, mode, sets.get("GROUP"))


def _any_match(names: list[str], patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)


def _is_amds_own(root: Sysroot, name: str, rules: list[Rule]) -> bool:
    """AMD's DKMS package gives /dev/kfd to the usual group. AMD suggests the same file name for a site's rules."""
    usual = all(
        each.node == "kfd" and each.group in ("video", "render") and each.mode in (None, 0o660) for each in rules
    )
    return usual and bool(re.fullmatch(r"\d+-amdgpu\.rules", name) and amd.dkms_version(root))
