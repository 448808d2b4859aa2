"""What a release's real wheel says about its build, read with range requests rather than downloaded."""

from __future__ import annotations

import re

from remotezip import RemoteZip

from plugins.plugin_utils._catalog import rows
from plugins.plugin_utils._inputs import versions
from tools.catalog import index


def disagreements(release: rows.Release) -> list[str]:
    file = [each for each in index.wheels(release.packages["cuda"])[release.version] if "x86_64" in each.filename][-1]
    with RemoteZip(file.url, support_suffix_range=False) as wheel:
        names = [
            name
            for name in wheel.namelist()
            if name.endswith(("/cuda_config.h", "platform/build_info.py", "/METADATA"))
        ]
        found = read("\n".join(wheel.read(name).decode() for name in names))
    listed = {**release.built_with, "machine_code": " ".join(release.machine_code), "ptx": release.ptx}
    return [
        f"{release.version}: the wheel has {key} {value}, the catalog {listed.get(key)}"
        for key, value in found.items()
        if not f"{listed.get(key)}.".startswith(f"{value}.")  # A wheel may name only cuDNN's major release.
    ]


def read(text: str) -> dict[str, str]:
    """Only what the files state: each era states different things."""
    found = {}
    patterns = {
        "cuda": r'TF_CUDA_VERSION "([\d.]+)"',
        "cudnn": r'nvidia[-_]cudnn[-_]cu\d+[^;\n]*?[=>]= ?([\d.]+)|TF_CUDNN_VERSION "(\d+)"',
        "nccl": r"nvidia[-_]nccl[-_]cu\d+[^;\n]*?[=>]= ?([\d.]+)",
    }
    for key, pattern in patterns.items():
        stated = [group for match in re.finditer(pattern, text) for group in match.groups() if group]
        if stated:
            found[key] = versions.series(max(stated, key=len))
    numbers = re.findall(r"'(?:sm|compute)_(\d+)'", text) or re.findall(
        r"\d+", "".join(re.findall(r"TF_CUDA_COMPUTE_CAPABILITIES(.*)", text)[:1])
    )
    capabilities = [f"{each[:-1]}.{each[-1]}" for each in numbers] or re.findall(r'CudaVersion\("([\d.]+)"\)', text)
    if capabilities:
        found["machine_code"] = " ".join(sorted(set(capabilities), key=versions.key))
    ptx = re.search(r"'compute_(\d+)(\d)'", text)
    return {**found, "ptx": ".".join(ptx.groups())} if ptx else found
