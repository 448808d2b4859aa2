"""The GPU table, derived from the PCI ID Project's pci.ids and chips.yml."""

from __future__ import annotations

import re
from pathlib import Path

import yaml

_NOT_A_GPU = re.compile(r"audio|usb|bridge|switch|\bport\b|controller|coprocessor|pcie host|root", re.IGNORECASE)


def table(pci_ids: str) -> str:
    chips = yaml.safe_load(Path(__file__).with_name("chips.yml").read_bytes())
    edition = re.search(r"Version: (\S+)", pci_ids)
    lines = [f"# From pci.ids {edition.group(1) if edition else ''} (the PCI ID Project) and tools/catalog/chips.yml"]
    lines.append("pci_id\tcapability\tkind\tname")
    display = chips.pop("display")
    for vendor, rows in chips.items():
        section = re.search(rf"^{vendor}  .*\n((?:[\t#].*\n)*)", pci_ids, re.MULTILINE)
        for device, text in re.findall(r"^\t(\w{4})  (.*)", section.group(1) if section else "", re.MULTILINE):
            row = next((row for row in rows if re.match(row["chip"], text)), None)
            if row and not _NOT_A_GPU.search(text):
                product = re.search(r"\[(.*)\]", text)
                kind = (
                    "integrated"
                    if row.get("integrated")
                    else "display"
                    if re.match(display, text, re.VERBOSE)
                    else "discrete"
                )
                lines.append(f"{vendor}:{device}\t{row['capability']}\t{kind}\t{product.group(1) if product else text}")
    return "\n".join([*lines, ""])
