"""Why a framework that compiles with XLA cannot do so for NVIDIA's cards."""

from __future__ import annotations

import abc
import os
import re
import shlex
from collections.abc import Iterator

from ...module_utils._base.text import listing
from .._catalog import rows
from .._formats import versions
from . import cuda_rules
from .cuda_rules import cards_within, is_unproven_on_cuda, unloaded_cuda
from .finding import COMPUTING, Finding, Rules
from .interpreter import ExaminedPython


class ExaminedXla(ExaminedPython):
    @property
    def always_compiles(self) -> bool:
        """Whether ordinary training goes through XLA."""
        return True

    @property
    def finds_its_compiler(self) -> bool:
        """Whether it looks into NVIDIA's wheel for ptxas by itself."""
        return True

    @property
    @abc.abstractmethod
    def compiler_package(self) -> str:
        """NVIDIA's wheel with the ptxas and libdevice for this build."""

    @property
    @abc.abstractmethod
    def miscompiling_ptxas(self) -> rows.Defect | None:
        """The catalog's row about the ptxas that gives wrong numbers."""


RULES: Rules[ExaminedXla] = cuda_rules.RULES.copy()


def _needs_xla(env: ExaminedXla) -> bool:
    """Whether a fault of XLA would stop it."""
    return is_unproven_on_cuda(env) and env.always_compiles and not unloaded_cuda(env)


@RULES.add("libdevice-missing", breaks=[COMPUTING], before="needs-activation")
def _libdevice(env: ExaminedXla) -> Iterator[Finding]:
    """XLA cannot compile without libdevice."""
    said = env.said("libdevice not found") if env.has_failed else []
    if said or (_needs_xla(env) and not env.found["libdevice"]):
        spare = env.found.get("libdevice_at_hand", "")
        folder = spare.rpartition("/nvvm/")[0]
        flags = f"Run `export XLA_FLAGS=--xla_gpu_cuda_data_dir={shlex.quote(folder)}`."
        yield Finding(
            "XLA does not find libdevice",
            [
                *said,
                f"It is at {spare}, where XLA does not look" if spare else "No folder that XLA searches has it",
                env.setting("XLA_FLAGS"),
            ],
            "The GPU is listed, and training stops at its first step.",
            flags if folder else f"{env.install(env.compiler_package)} Then run the doctor again.",
        )


@RULES.add("ptxas-missing", breaks=[COMPUTING], follows=["libdevice-missing"], before="needs-activation")
def _ptxas(env: ExaminedXla) -> Iterator[Finding]:
    """XLA cannot compile without ptxas."""
    said = env.said("Couldn't (invoke|find).* ptxas|No PTX compilation provider") if env.has_failed else []
    if said or (_needs_xla(env) and not env.found["ptxas_version"]):
        folder = env.found.get("libdevice_at_hand", "").rpartition("/cuda_nvcc/")[0]
        yield Finding(
            "XLA does not find ptxas",
            [*said, "No ptxas that runs is on the PATH, or in a folder that XLA searches"],
            "XLA needs it to compile for the card.",
            f"Run `export PATH={shlex.quote(folder)}/cuda_nvcc/bin:$PATH`."
            if folder and not env.finds_its_compiler
            else f"{env.install('--force-reinstall', '--no-deps', env.compiler_package)} Then run the doctor again.",
            warning=not said,
        )


@RULES.add("ptxas-faulty", breaks=[COMPUTING], before="needs-activation")
def _faulty_ptxas(env: ExaminedXla) -> Iterator[Finding]:
    """XLA's ptxas is of a release with a known fault."""
    version, said = env.found.get("ptxas_version"), env.said("ptxas .* has a bug")
    if said or (_needs_xla(env) and version == "12.3.103"):
        yield Finding(
            "XLA refuses this ptxas",
            [f"{env.found.get('ptxas')} is {version}", *said],
            "That release miscompiles XLA's kernels, so XLA stops rather than use it.",
            f"Take it off the PATH. {env.install('nvidia-cuda-nvcc-cu12>=12.3.107')}",
        )


@RULES.add("ptxas-miscompiles", follows=["ptxas-faulty"], before="needs-activation")
def _miscompiling_ptxas(env: ExaminedXla) -> Iterator[Finding]:
    """XLA's ptxas can give wrong numbers on Hopper and later cards. Computing a few right ones does not clear it."""
    defect, version = env.miscompiling_ptxas, env.found.get("ptxas_version", "")
    if defect is None:
        return
    cards = cards_within(env, defect.capability)
    cured = next(iter(re.findall(r"[=>]=([\d.]+)", " ".join(defect.constraints))), "0")
    if not (cards and version and versions.matches(version, f">=12,<{cured}")):
        return
    ptxas = env.found["ptxas"]
    if env.is_ours:
        fix = f"Run `{env.site}`, which builds the environment again with ptxas {cured}."
    elif env.found.get("conda"):
        fix = env.conda_install("-c", "conda-forge", f"cuda-nvcc-tools>={cured},<13")
    else:
        outside = "" if env.holds(ptxas) else f"Take {os.path.dirname(ptxas)} off the PATH. "
        fix = f"{outside}{env.install(*defect.constraints)}"
    yield Finding(
        "XLA's ptxas can miscompile for this card",
        [f"{ptxas} is {version}", f"The host has {listing(cards)}"],
        f"{defect.message}. Those kernels then give wrong numbers, with no error.",
        fix,
        warning=True,
    )
