"""Works out what the build host is told, and checks that the wheel that comes back is the one ordered."""

from __future__ import annotations

import re

from .....module_utils._base.errors import StackError
from .....module_utils._contracts.tensorflow_build import (
    CPU_OPTIONS,
    BuildHostReport,
    BuildInputs,
    BuildJob,
    WheelTraits,
)
from ...._formats import versions
from ..wheel_file import WheelFile
from . import wheel_traits


def traits_to_build_for(job: BuildJob, builder: BuildHostReport) -> WheelTraits:
    inputs, needs, earlier = job["inputs"], job["needs"], builder["traits"]
    # An earlier attempt may have taken hours, so it goes on as long as it meets the needs.
    if earlier and wheel_traits.meet(earlier, needs) and not wheel_traits.may_need_ptx(earlier):
        return earlier
    on_its_own_glibc = "compiler" in inputs["toolchain"] and not inputs["image"]
    found: WheelTraits = {
        # The build imports what it has compiled, so the build host must run it too.
        "cpu_flags": [each for each in needs["cpu_flags"] if each in builder["cpu_flags"]],
        "capabilities": needs["capabilities"],
        "machine_code": needs["capabilities"],
        "glibc": builder["glibc"] if on_its_own_glibc else "",
    }
    if not wheel_traits.meet(found, needs):
        raise StackError(
            f"A wheel from your compiler on {job['builder']} may need its glibc {builder['glibc']}, and a host has "
            f"{needs['glibc']}. Build on that host, or in a tensorflow_build_image whose glibc is no newer."
        )
    return found


def filled_in(inputs: BuildInputs, built_for: WheelTraits) -> BuildInputs:
    """Replace the {placeholders} in the answers and options, except those for paths, which the build host knows."""
    cards = built_for["capabilities"]
    # Without any option, configure would take -march=native.
    baseline = "-march=x86-64" if inputs["arch"] == "x86_64" else "-Wno-sign-compare"
    known = {
        "python_version": inputs["python"],
        "cpu_options": " ".join([baseline, *(CPU_OPTIONS[each] for each in built_for["cpu_flags"])]),
        "xla": "0" if any(versions.matches(each, "<3.5") for each in cards) else "1",
        "cuda": inputs["cuda"],
        "cudnn_major": inputs["cudnn"].partition(".")[0],
        "nccl_major": "2" if "nccl" in inputs["toolchain"] else "",
        **dict.fromkeys(("capabilities", "compute_names"), _targets(cards, inputs["tensorflow"])),
        **{f"{name}_download": inputs["download"].get(name, "") for name in ("cuda", "cudnn")},
    }

    def fill(text: str) -> str:
        return re.sub(r"\{(\w+)\}", lambda name: str(known.get(name.group(1), name.group())), text)

    answers = {name: fill(text) for name, text in inputs["answers"].items() if fill(text)}
    return {**inputs, "answers": answers, "options": [fill(each) for each in inputs["options"]]}


def _targets(cards: list[str], tensorflow: str) -> str:
    """The list of targets that gives machine code for every card, and PTX of the newest for cards to come.

    Before 2.4, a plain number gives both for every kernel. From then on, plain numbers would leave the newest card's
    generated kernels without machine code: cuda_configure.bzl turns the highest number into compute_NN, for which
    gpu_kernel_to_blob_pass.cc makes only PTX. So each target is spelled out.
    """
    if versions.matches(tensorflow, "<2.4"):
        return ",".join(cards)
    numbers = [each.replace(".", "") for each in sorted(cards, key=versions.numeric_order)]
    return ",".join([*(f"sm_{each}" for each in numbers), *(f"compute_{each}" for each in numbers[-1:])])


def require_as_ordered(wheel: WheelFile, inputs: BuildInputs) -> None:
    made = (wheel.version, wheel.python, wheel.accelerator)
    ordered = (re.sub(r"\.post\d+", "", inputs["tensorflow"]), inputs["python"], "cuda" if inputs["cuda"] else "cpu")
    if made != ordered:
        words = "TensorFlow {} for Python {} ({})"
        raise StackError(
            f"The build made {words.format(*made)}, not {words.format(*ordered)}, so {wheel.path} is not used. "
            "Check tensorflow_build_source and tensorflow_build_options."
        )
