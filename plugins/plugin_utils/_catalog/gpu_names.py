"""Finding a GPU model by its name as people type it."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable
from functools import cache

from ...module_utils._errors import StackError
from ...module_utils._text import listing
from .._inputs import versions
from .rows import GpuModel

_BRANDS = {"nvidia", "geforce", "amd", "radeon", "tesla", "instinct", "gpu", "generation", "graphics"}
_OPTIONAL_FIRST_WORDS = {"rtx", "gtx", "gt", "rx", "quadro"}
# Board and memory variants, which never change the chip.
_VARIANT = re.compile(r"\d+gb?|sxm\d?|pcie|nvl|hbm\w*|oc|lhr|with|max|q|design|lite|hash|rate|rev|oem|\d")
_OTHER_PRODUCT = 100


class GpuNames:
    def __init__(self, models: Iterable[GpuModel]) -> None:
        self._models = list(models)
        self._index = cache(self._build_index)

    def _build_index(self, number: str) -> dict[str, list[tuple[int, GpuModel]]]:
        """Of the models with that number in their name; indexing all would take longer than a plan."""
        index: dict[str, list[tuple[int, GpuModel]]] = {}
        for model in (model for model in self._models if number in model.name):
            for words in map(_words, _names(model.name)):
                # The rank counts the words that were left out, so the fullest match wins.
                for start in range(2 if words and words[0] in _OPTIONAL_FIRST_WORDS else 1):
                    for end in range(start + 1, len(words) + 1):
                        cost = sum(2 if _VARIANT.fullmatch(word) else _OTHER_PRODUCT for word in words[end:])
                        index.setdefault("".join(words[start:end]), []).append((start + cost, model))
        return index

    def all_named(self, name: str) -> list[GpuModel]:
        """Every board and memory variant: "A100" is any A100, but an "RTX 3090" is no RTX 3090 Ti."""
        return [model for rank, model in self._matches(name) if rank < _OTHER_PRODUCT] or [self.find(name)]

    def _matches(self, name: str) -> list[tuple[int, GpuModel]]:
        words = _words(re.sub(r"(?i)^(nvidia|geforce|amd|radeon|tesla)+(?=\w)", "", name))
        index = self._index("".join(re.findall(r"\d{1,2}", name)[:1]))
        while words and "".join(words) not in index and _VARIANT.fullmatch(words[-1]):
            words.pop()
        found = sorted(index.get("".join(words), []), key=lambda pair: (pair[0], pair[1].pci_id))
        if not found:
            close = difflib.get_close_matches("".join(words), self._index(""), n=1)
            hint = f"Did you mean {self._index('')[close[0]][0][1].name}? Otherwise give" if close else "Give"
            raise StackError(
                f"The catalog knows no GPU named '{name}'. {hint} its pci_id, or add it to gpu_host_catalog."
            )
        return found

    def find(self, name: str) -> GpuModel:
        found = self._matches(name)
        best = found[0][0]
        rivals = {model.capability: model for rank, model in reversed(found) if rank == best or best >= _OTHER_PRODUCT}
        if len({model.name for model in rivals.values()}) > 1:
            options = listing((f"{model.name} ({model.pci_id})" for model in rivals.values()), "or")
            raise StackError(f"The GPU name '{name}' could mean {options}. Give the full name or the pci_id.")
        # Where one name was sold with several chips, the older ones are rare rebrands.
        return max(rivals.values(), key=lambda model: versions.key(model.capability))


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
