"""Why an environment of any framework does not use AMD cards that work."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from typing import cast

from ...module_utils._base.text import listing
from ...module_utils._contracts.probe_answers import KfdDevice
from ...module_utils._envs.rocm_libraries import ROCM_LIBRARY
from ...module_utils._in_env.startup import override_fits
from .._formats import versions
from .finding import COMPUTING, IMPORT, LISTING, Finding, Rules
from .interpreter import ExaminedPython

RULES: Rules[ExaminedPython] = Rules("ROCm environments", vendor="amd")
OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
_WHEELS_LIBRARIES = ("core/lib", "core/lib/rocm_sysdeps/lib", "libraries/lib")  # As in AMD's instructions.


def unloaded_rocm(env: ExaminedPython) -> list[str]:
    """The ROCm libraries that did not load, if that cost it the GPU."""
    stopped = env.has_failed or env.found.get("listed") == 0
    return [name for name in env.unloaded if ROCM_LIBRARY.match(name)] if stopped else []


def rocm_wheels(env: ExaminedPython) -> dict[str, str]:
    """The folder that each of ROCm's own wheels is installed in."""
    return {each["name"]: each["folder"] for each in env.distributions if each["name"].startswith("rocm-sdk")}


def refusals_of(env: ExaminedPython) -> dict[str, str]:
    candidate = env.candidate if env.build == "rocm" else None
    return {each.code: each.message for each in (candidate.defects if candidate else []) if each.grade == "refused"}


@RULES.add("rocm-library-missing", breaks=[IMPORT, LISTING], follows=["rocm-wheel-mismatch"])
def _missing(env: ExaminedPython) -> Iterator[Finding]:
    """A ROCm library is not found."""
    site = "" if env.is_ours else rocm_wheels(env).get("rocm-sdk-libraries")
    if site and unloaded_rocm(env):
        folders = ":".join(f"{site}/_rocm_sdk_{each}" for each in _WHEELS_LIBRARIES)
        yield Finding(
            "ROCm's wheels are not on the loader's path",
            [f"{env.title} cannot load {unloaded_rocm(env)[0]}", f"ROCm is in {site}", env.setting("LD_LIBRARY_PATH")],
            f"AMD's {env.title} does not look in AMD's wheels of ROCm by itself.",
            f"Run `export LD_LIBRARY_PATH={shlex.quote(folders)}`.",
        )
        return
    for name in unloaded_rocm(env):
        stem, present = name.partition(".so")[0].removeprefix("lib"), env.at_hand(name)
        parts = [each.package for each in env.case.catalog.rocm_parts.values() if each.name == stem]
        release = f" -e rocm_driver_version={versions.series(env.rocms[0].version)}" if env.rocms else ""
        yield Finding(
            "A ROCm library is not on the loader's path" if present else "ROCm is missing or incomplete",
            [f"{env.title} cannot load {name}", f"It is at {present[0]}" if present else ""],
            "ROCm's folder is not in the loader's cache." if present else f"It comes with {listing(parts) or 'ROCm'}.",
            f"Run `export LD_LIBRARY_PATH={shlex.quote(os.path.dirname(present[0]))}`."
            if present
            else f"Run `{env.site}{release}`, which installs every library that {env.title} opens.",
        )
        return


@RULES.add("gfx-override-wrong", breaks=[LISTING, COMPUTING])
def _override(env: ExaminedPython) -> Iterator[Finding]:
    """`HSA_OVERRIDE_GFX_VERSION` is for another GPU family."""
    value = env.variables.get(OVERRIDE)
    misfits = [
        gpu for gpu in env.cards if gpu.capability and value is not None and not override_fits(value, gpu.capability)
    ]
    if misfits and env.build == "rocm":
        yield Finding(
            "The gfx override is for another GPU family",
            [env.setting(OVERRIDE), *(f"{gpu} is {gpu.capability}" for gpu in misfits)],
            "An override is safe only between chips that share an instruction set. Otherwise results are NaN at "
            "random.",
            f"Run `unset {OVERRIDE}`, and delete it where it is set.",
        )


@RULES.add("gfx-unsupported", breaks=[LISTING, COMPUTING], follows=["rocm-missing-comma", "gfx-override-wrong"])
def _unsupported(env: ExaminedPython) -> Iterator[Finding]:
    """The build does not work on this chip."""
    refusals = [message for code, message in refusals_of(env).items() if code != "rocm-missing-comma"]
    for gpu in env.cards if env.build == "rocm" else ():
        said = env.lack_of_gfx_code(gpu) if gpu.capability else []
        said += env.said("hipErrorNoBinaryForGpu") if env.has_failed else []
        target = env.case.catalog.targets.get(gpu.capability)
        affected = env.candidate and any(gpu in env.candidate.cards_with(each) for each in env.candidate.defects)
        if said or (refusals and affected):
            override = (
                f"Run `export {OVERRIDE}={target.override}`. AMD does not support this workaround."
                if target and target.override
                else ""
            )
            yield Finding(
                f"This build does not work on {gpu.capability}",
                [f"{gpu} is {gpu.capability}", *said, *refusals],
                f"ROCm and its {env.title} each support only a short list of chips.",
                override or (target and target.advice) or env.replacement,
            )
            return


@RULES.add("integrated-gpu-visible", breaks=[COMPUTING])
def _integrated(env: ExaminedPython) -> Iterator[Finding]:
    """ROCm also starts the CPU's graphics."""
    if env.build != "rocm" or env.computes_on_a_gpu:
        return
    seen = cast(list[KfdDevice], env.found.get("driver", {}).get("devices", []))
    integrated = [
        gpu for gpu in env.case.machine.gpus if gpu.integrated and any(each["address"] == gpu.address for each in seen)
    ]
    discrete = [
        each for each in seen if any(each["address"] == gpu.address and not gpu.integrated for gpu in env.cards)
    ]
    if integrated and discrete and "HIP_VISIBLE_DEVICES" not in env.variables:
        # A card without a serial number has the UUID 0, and can be named only by its position.
        names = ",".join(each["uuid"] if int(each["uuid"][4:], 16) else str(each["ordinal"]) for each in discrete)
        yield Finding(
            "ROCm sees the CPU's graphics beside the real GPU",
            [f"It offers {gpu} ({gpu.capability})" for gpu in integrated],
            "The runtime starts that one too, and fails with `invalid device function` or hipErrorInvalidHandle.",
            f"Run `export ROCR_VISIBLE_DEVICES={names}`.",
            warning=True,
        )


@RULES.add("rocm-bitcode-missing", breaks=[COMPUTING])
def _bitcode(env: ExaminedPython) -> Iterator[Finding]:
    """XLA's bitcode is not found."""
    said = env.said("bitcode module not found")
    site = rocm_wheels(env).get("rocm-sdk-core")
    if said and site:
        llvm = shlex.quote(f"{site}/_rocm_sdk_core/lib/llvm")
        yield Finding(
            "XLA does not find ROCm's bitcode",
            [*said, f"ROCm is in {site}"],
            "XLA looks for it, and for its linker, through two links that AMD's wheels lack.",
            f"Run `export LLVM_PATH={llvm} HIP_DEVICE_LIB_PATH={llvm}/amdgcn/bitcode`.",
        )
    elif said:
        folders = [env.case.machine.rocms[each] for rocm in env.rocms for each in env.case.machine.rocms_of(rocm)]
        yield Finding(
            "XLA does not find ROCm's bitcode",
            [*said, env.setting("ROCM_PATH") or "ROCM_PATH is not set"],
            "XLA looks for it under ROCM_PATH.",
            f"Run `export ROCM_PATH={next(filter(None, folders), '/opt/rocm')}`, with rocm-device-libs installed.",
        )


@RULES.add("miopen-cache-on-network", breaks=[COMPUTING])
def _miopen(env: ExaminedPython) -> Iterator[Finding]:
    """Parallel jobs will corrupt MIOpen's cache."""
    if (
        env.build == "rocm"
        and env.evidence["network_home"]
        and not (env.is_ours or "MIOPEN_USER_DB_PATH" in env.variables)
    ):
        yield Finding(
            "MIOpen's cache is on a network file system",
            [f"The home folder of {env.evidence['user']} is on the network, and MIOPEN_USER_DB_PATH is not set"],
            "The cache is an SQLite file, which parallel jobs corrupt there.",
            "Run `export MIOPEN_USER_DB_PATH=/var/tmp/miopen-$UID MIOPEN_CUSTOM_CACHE_DIR=/var/tmp/miopen-$UID`.",
            warning=True,
            blameless=True,
        )
