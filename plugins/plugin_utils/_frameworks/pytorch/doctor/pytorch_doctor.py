"""PyTorch's part of the doctor, with the findings that only it has."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._in_env.pytorch_probe import ANOTHER_PTXAS, BEYOND_TRITON
from ...._doctor import cuda_rules, defect_rules, outcome_rules, python_rules, rocm_rules
from ...._doctor.finding import COMPUTING, IMPORT, PACKAGES, Finding, Rules
from ...._doctor.interpreter import FrameworkDoctor
from ...._formats import versions
from ..planning import PyTorch
from .examined import ExaminedPyTorch

RULES: Rules[ExaminedPyTorch] = Rules("PyTorch")
_NO_COMPILER = r"Failed to find C(\+\+)? compiler|InvalidCxxCompiler|Python\.h: No such file"


@RULES.add("mkl-too-new", breaks=[IMPORT])
def _mkl(env: ExaminedPyTorch) -> Iterator[Finding]:
    """A build from the `pytorch` conda channel meets an MKL that it cannot use."""
    said = env.said("undefined symbol: iJIT_")
    if said:
        yield Finding(
            "MKL is too new for this PyTorch",
            said,
            "MKL 2024.1 removed a symbol that these builds use, and their metadata does not say so.",
            env.conda_install("mkl<2024.1"),
        )


@RULES.add("numpy-missing")
def _no_numpy(env: ExaminedPyTorch) -> Iterator[Finding]:
    """NumPy is not installed, so the doctor computes nothing."""
    if env.imports and env.said("Failed to initialize NumPy: No module named") and not env.has_failed:
        yield Finding(
            "NumPy is not installed beside PyTorch",
            env.said("Failed to initialize NumPy"),
            "PyTorch does not list it as a dependency. Tensor.numpy() fails without it, and the doctor cannot check "
            "any result.",
            env.install(*env.fitting("numpy")),
            warning=True,
        )


def _mismatch(env: ExaminedPyTorch, name: str) -> Iterator[Finding]:
    version, wanted, failure = env.installed(name), env.matched.get(name), env.failure_in(name)
    is_another = bool(version and wanted and not versions.matches(version.partition("+")[0], wanted))
    if not (failure or is_another):
        return
    if env.found["conda"] and not env.is_ours:
        fix = f"If pip installed it, run `{env.pip('uninstall', name)}`. {env.conda_install(name)}"
    elif wanted and "No module named" not in failure:
        fix = env.install(*env.index, "--force-reinstall", "--no-deps", name + wanted)
    else:
        fix = env.install(*env.index, "--upgrade", name + (wanted or ""), f"torch=={env.wheel_version}")
    yield Finding(
        f"{name} does not fit this PyTorch",
        [
            f"torch is {env.wheel_version}, and {name} {version or 'of no known release'}",
            f"That PyTorch goes with {name}{wanted}" if is_another else "",
            failure,
        ],
        f"Each {name} is compiled for certain releases of PyTorch and one major release of CUDA. Its metadata does not "
        "always say which, so pip may take another.",
        fix,
        warning=not failure,
    )


@RULES.add("torchvision-mismatch", follows=["package-shadowed"])
def _torchvision(env: ExaminedPyTorch) -> Iterator[Finding]:
    """torchvision is for another PyTorch or another CUDA."""
    return _mismatch(env, "torchvision")


@RULES.add("torchaudio-mismatch", follows=["package-shadowed"])
def _torchaudio(env: ExaminedPyTorch) -> Iterator[Finding]:
    """torchaudio is for another PyTorch or another CUDA."""
    return _mismatch(env, "torchaudio")


@RULES.add("compiler-missing", breaks=[COMPUTING])
def _compiler(env: ExaminedPyTorch) -> Iterator[Finding]:
    """Triton and `torch.compile` have no C or C++ compiler that works, or lack Python's headers."""
    failure, said = env.failure_in("compilers"), env.said(_NO_COMPILER) if env.has_failed else []
    if not (failure or said):
        return
    headers, chosen = "Python.h" in f"{failure}{said}", [name for name in ("CC", "CXX") if name in env.variables]
    python, system = versions.series(env.found["python"]), env.case.facts["os"]
    by_dnf = not {"rhel", "fedora"}.isdisjoint([system["id"], *system["like"]])
    if chosen and not headers:
        fix = f"Run `unset {' '.join(chosen)}`, or name compilers that work."
    elif env.is_ours:
        fix = env.install()
    else:
        of_python = f"python{python}-devel" if by_dnf else f"python{python}-dev"
        package = of_python if headers else "gcc-c++" if by_dnf else "g++"
        fix = f"Run `sudo {'dnf' if by_dnf else 'apt-get'} install {package}`."
        fix += " Without root, activate a conda environment that has conda-forge's gxx." * (not headers)
    yield Finding(
        "Triton and torch.compile lack " + ("Python's headers" if headers else "a compiler"),
        [failure, *said, *map(env.setting, chosen)],
        "Both build a small library at their first use."
        + " From PyTorch 2.14 some ordinary operations go through Triton too."
        * versions.matches(env.version, ">=2.14"),
        fix,
        warning=not said,
        blameless=not said,
    )


@RULES.add("compile-failed", follows=[PACKAGES])
def _compile_failed(env: ExaminedPyTorch) -> Iterator[Finding]:
    """PyTorch computes on the card, and `torch.compile` fails there."""
    failure = env.failure_in("compiling")
    if not failure:
        return
    if "libcuda.so" in failure or "-lcuda" in failure:
        cause = "Triton links the driver's library, and looks for it in the loader's cache."
        fix = "Run `sudo ldconfig`, or set TRITON_LIBCUDA_PATH to the folder that has libcuda.so.1 and libcuda.so."
    elif why := next((text for sign, text in BEYOND_TRITON.items() if sign in failure), None):
        cause, fix = f"{why}.", ANOTHER_PTXAS
    else:
        has_triton = any("triton" in each["name"] for each in env.parts)
        cause = env.unexplained if has_triton else "Triton is not installed. Some releases have none for a new Python."
        fix = f"To do without it, run `export TORCHDYNAMO_DISABLE=1`. Or: {env.rebuild}"
    yield Finding("torch.compile fails", [failure], cause, fix, warning=True)


DOCTOR = FrameworkDoctor(
    framework=PyTorch,
    subject=ExaminedPyTorch,
    rules=(
        python_rules.RULES,
        defect_rules.RULES,
        RULES,
        outcome_rules.CAUSES,
        cuda_rules.RULES,
        rocm_rules.RULES,
        outcome_rules.SYMPTOMS,
    ),
    notes=defect_rules.notes,
)
