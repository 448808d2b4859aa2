"""Finding a GPU model by its name as people type it."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable

from ...module_utils._errors import StackError
from ...module_utils._text import listing
from .rows import GpuModel

_BRANDS = {"nvidia", "geforce", "amd", "radeon", "tesla", "instinct", "gpu", "generation", "graphics"}
_OPTIONAL_FIRST_WORDS = {"rtx", "gtx", "gt", "rx", "quadro"}
# Board and memory variants, which never change the chip.
_VARIANT = re.compile(r"\d+gb?|sxm\d?|pcie|nvl|hbm\w*|oc|lhr|with|max|q|design")


class GpuNames:
    def __init__(self, models: Iterable[GpuModel]) -> None:
        self._models: dict[str, list[tuple[int, GpuModel]]] = {}
        for model in models:
            for name in _names(model.name):
                words = _words(name)
                # The rank counts the words that were left out, so the fullest match wins.
                for start in range(2 if words and words[0] in _OPTIONAL_FIRST_WORDS else 1):
                    for end in range(start + 1, len(words) + 1):
                        self._models.setdefault("".join(words[start:end]), []).append(
                            (start + 2 * (len(words) - end), model)
                        )

    def find(self, name: str) -> GpuModel:
        words = _words(re.sub(r"(?i)^(nvidia|geforce|amd|radeon|tesla)+(?=\w)", "", name))
        while words and "".join(words) not in self._models and _VARIANT.fullmatch(words[-1]):
            words.pop()
        found = sorted(self._models.get("".join(words), []), key=lambda pair: (pair[0], pair[1].pci_id))
        if not found:
            close = difflib.get_close_matches("".join(words), self._models, n=1)
            hint = f"Did you mean {self._models[close[0]][0][1].name}? Otherwise give" if close else "Give"
            raise StackError(
                f"The catalog knows no GPU named '{name}'. {hint} its pci_id, or add it to gpu_host_catalog."
            )
        best = found[0][0]
        rivals = {model.capability: model for rank, model in reversed(found) if rank == best or best > 1}
        if len(rivals) > 1:
            options = listing((f"{model.name} ({model.pci_id})" for model in rivals.values()), "or")
            raise StackError(f"The GPU name '{name}' could mean {options}. Give the full name or the pci_id.")
        return found[0][1]


def _words(name: str) -> list[str]:
    return [word for word in re.findall(r"[a-z0-9]+", name.lower()) if word not in _BRANDS]


def _names(listed: str) -> list[str]:
    """One id can serve several products: "Radeon RX 470/480" is the RX 470 and the RX 480."""
    names, family = [], ""
    for part in re.split(r"\s*/\s*", listed):
        if part[:1].isdigit():
            names.append(family + part)
        else:
            names.append(part)
            family = re.sub(r"\b\d.*", "", part)
    return names
