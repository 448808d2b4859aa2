"""JAX's part of the doctor, with the findings that only it has."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._base.text import listing
from ...._doctor import defect_rules, outcome_rules, python_rules, rocm_rules, xla_rules
from ...._doctor.finding import COMPUTING, IMPORT, LISTING, PACKAGES, Finding, Rules
from ...._doctor.interpreter import FrameworkDoctor
from ...._formats import versions
from ..jax_rows import plugin_projects
from ..planning import Jax
from ..tables import JaxTables
from .examined import ExaminedJax

RULES: Rules[ExaminedJax] = Rules("JAX")
_OTHER_JAXLIB = r"jaxlib (is )?version .* (requires|is newer than)|jax requires jaxlib"


def _release(version: str) -> tuple[int, ...]:
    return versions.numeric_order(version.partition("+")[0])[:3]


@RULES.add("jax-parts-mismatch", breaks=[IMPORT, LISTING, COMPUTING, PACKAGES], follows=["package-shadowed"])
def _parts(env: ExaminedJax) -> Iterator[Finding]:
    """jax, jaxlib and the two wheels of the CUDA plugin are not all there, or not of one release."""
    variant = next((each for each in env.plugins if each.startswith("cuda")), "cpu")  # ROCm's plugins may lag behind.
    plugins = {name: env.installed(name) for name in ([] if variant == "cpu" else plugin_projects(variant))}
    jaxlib, said = env.installed("jaxlib"), env.said(_OTHER_JAXLIB)[:1]
    if not (said or any(_release(each or "") != _release(jaxlib or "") for each in plugins.values())):
        return
    # A release may come out before its plugin. The catalog has only those that are complete.
    known = env.case.catalog.of(JaxTables).builds
    present = [each.partition("+")[0] for each in (env.wheel_version, jaxlib, *plugins.values()) if each]
    release = next((each for each in present if f"{each}+{variant}" in known), present[-1] if present else "")
    extra = variant if env.cuda_wheels or variant == "cpu" else f"{variant}-local"  # That one uses the system's CUDA.
    row = known.get(f"{release}+{variant}")
    pins = [f"{name}=={each}" for name, each in row.parts.items()] if row else []
    wanted = [f"jax=={release}", *pins] if pins else [f"jax[{extra}]=={release}"]
    yield Finding(
        "JAX's parts do not fit each other",
        [
            listing(
                f"{name} {each or 'is missing'}"
                for name, each in {"jax": env.wheel_version, "jaxlib": jaxlib, **plugins}.items()
            ),
            *said,
            *env.said("is not compatible with the installed jaxlib")[:1],
        ],
        "They are built together. Upgrading jax alone, as another package may do, leaves its plugin behind.",
        env.conda_install("jax", "jaxlib") if env.found["conda"] else env.install(*wanted),
        warning=env.computes_on_a_gpu,
    )


@RULES.add("jax-platform-chosen", breaks=[LISTING])
def _platform(env: ExaminedJax) -> Iterator[Finding]:
    """`JAX_PLATFORMS` keeps JAX off the cards."""
    chosen = {name: env.variables.get(name, "").split(",")[0] for name in ("JAX_PLATFORMS", "JAX_PLATFORM_NAME")}
    names = [name for name, first in chosen.items() if first and first not in ("gpu", env.build)]
    if names and env.cards and not env.found.get("listed"):
        yield Finding(
            "A variable keeps JAX off the GPUs",
            [*map(env.setting, names)],
            "JAX computes on the first platform that it names.",
            f"Run `unset {' '.join(names)}`, and delete it where it is set.",
        )


DOCTOR = FrameworkDoctor(
    framework=Jax,
    subject=ExaminedJax,
    rules=(
        python_rules.RULES,
        defect_rules.RULES,
        RULES,
        outcome_rules.CAUSES,
        xla_rules.RULES,
        rocm_rules.RULES,
        outcome_rules.SYMPTOMS,
    ),
    notes=defect_rules.notes,
    memory_advice="A JAX job takes 75% of the memory unless it is started with `XLA_PYTHON_CLIENT_PREALLOCATE=false`.",
)
