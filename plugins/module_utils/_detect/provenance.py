"""Which of a host's GPU software this collection installed, according to the roles' ledgers."""

from __future__ import annotations

import re

from .. import _store
from .._errors import StackError
from .._store import Json
from .._system import ledger
from .sysroot import Sysroot

ROCM_LOADER_FILE = "/etc/ld.so.conf.d/000-gpulab-rocm.conf"  # Written when the role sets the default release.
# A release is ours if we installed its runtime. Adding a missing library to someone else's does not make it so.
_ROCM_RUNTIME = re.compile(r"hsa-rocr|rocm-dev(?!ice)|amdrocm-(base|core)\d")


def installed_by_us(root: Sysroot) -> list[str]:
    """Any of `nvidia`, `amdgpu` and `rocm`. Packages that we only hold are not ours."""
    ours = {
        "nvidia": _ledger(root, "nvidia_driver")["notes"].get("origin"),
        "amdgpu": _ledger(root, "rocm_driver")["notes"].get("origin"),
        "rocm": _is_default_rocm_ours(_ledger(root, "rocm")),
    }
    return [name for name, installed in ours.items() if installed]


def _is_default_rocm_ours(own: Json) -> bool:
    """A release that we only put beside someone else's default does not count."""
    packages = (name for release in own["notes"].get("releases", {}).values() for name in release["packages"])
    return ROCM_LOADER_FILE in own["files"] and any(map(_ROCM_RUNTIME.match, packages))


def _ledger(root: Sysroot, role: str) -> Json:
    try:
        found = _store.load(root.path(f"{ledger.FOLDER}/{role}.json"))
    except (OSError, StackError):  # Detection goes on. The role itself reports a ledger that it cannot read.
        found = None
    return {"files": [], "notes": {}, **(found or {})}
