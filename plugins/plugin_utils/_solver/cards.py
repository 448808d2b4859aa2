"""Which of a host's GPUs an environment computes on, and which it must not see."""

from __future__ import annotations

from dataclasses import dataclass

from ...module_utils._base.text import listing
from ...module_utils._contracts.choices import Accelerator
from ...module_utils._contracts.facts import Vendor
from .._base.refusal import RefusalError
from . import wsl
from .gpus import Gpu
from .machine import Machine
from .wishes import Wish

VENDORS: dict[Accelerator, Vendor] = {"cuda": "nvidia", "rocm": "amd"}
NOT_PASSED_THROUGH = (
    "This is a virtual machine, and no GPU is passed through to it: the hypervisor's emulated display cannot compute. "
    "Pass the card through, or use the bare host. To build an image for machines that have GPUs, name those GPUs in "
    "gpu_host_gpus."
)


@dataclass(frozen=True)
class Allotment:
    accelerator: Accelerator
    used: list[Gpu]
    hidden: list[Gpu]

    def names_of_hidden(self) -> list[str]:
        """Each by its model's id, which survives a renumbered bus; by its address only if that model is used too."""
        in_use = {_model_id(card) for card in self.used}
        names = (card.address if _model_id(card) in in_use else _model_id(card) for card in self.hidden)
        return sorted(set(filter(None, names)))


def _model_id(gpu: Gpu) -> str | None:
    return gpu.model.pci_id if gpu.model else gpu.pci_id


def of_vendor(machine: Machine, vendor: Vendor) -> list[Gpu]:
    """A vendor's strongest class of cards: compute cards, else display cards, else integrated ones."""
    own = [gpu for gpu in machine.gpus if gpu.vendor == vendor and not gpu.passthrough]
    return [gpu for gpu in own if _weakness(gpu) == min(map(_weakness, own))]


def choose(machine: Machine, wish: Wish) -> Allotment:
    accelerator = automatic(machine) if wish.accelerator == "auto" else wish.accelerator
    # No published wheel and no image of the catalog serves a Jetson's GPU. A wheel of the user's own may.
    if machine.is_jetson and accelerator == "cuda" and not (wish.brings_wheel and of_vendor(machine, "nvidia")):
        if wish.accelerator == "cuda":
            raise RefusalError("jetson", f"'{wish.name}' asks for cuda. {wish.framework.on_jetson}", wish.name)
        accelerator = "cpu"
    if accelerator == "cpu":
        return Allotment("cpu", [], [])
    vendor = VENDORS[accelerator]
    used = known(of_vendor(machine, vendor))
    if not used:
        why = (
            NOT_PASSED_THROUGH
            if machine.virtual
            else ("To build an image for machines that have GPUs, name those GPUs in gpu_host_gpus.")
        )
        if vendor == "nvidia":
            why = wsl.why_no_gpu(machine) or why
        message = f"'{wish.name}' asks for {accelerator}, but this host has no {vendor.upper()} GPU to use. {why}"
        raise RefusalError("no-gpu", message, wish.name)
    return Allotment(accelerator, used, [gpu for gpu in machine.all_cards(vendor) if gpu not in used])


def known(cards: list[Gpu]) -> list[Gpu]:
    """The same cards, or a refusal if the architecture of one is unknown."""
    unknown = [card for card in cards if not card.capability]
    if unknown:
        raise RefusalError(
            "unknown-gpu",
            f"The catalog does not know {listing(map(str, unknown))}, and no driver reports its architecture. Add it: "
            f'gpu_host_catalog: {{gpus: [{{pci_id: "{unknown[0].pci_id}", name: ..., capability: ...}}]}}',
        )
    return cards


def automatic(machine: Machine) -> Accelerator:
    """What `auto` takes: the vendor of the strongest card. No integrated AMD GPU is proven to work, so none counts."""
    best = [*of_vendor(machine, "nvidia"), *(gpu for gpu in of_vendor(machine, "amd") if not gpu.integrated)]
    strongest = min(best, key=_weakness, default=None)
    return "cpu" if strongest is None else "cuda" if strongest.vendor == "nvidia" else "rocm"


def _weakness(gpu: Gpu) -> int:
    return 2 if gpu.integrated else 1 if gpu.display else 0
