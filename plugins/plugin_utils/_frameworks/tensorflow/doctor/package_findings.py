"""A TensorFlow that is missing, and packages that clash with it."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._base.text import listing
from ...._doctor import python_rules
from ...._doctor.finding import COMPUTING, IMPORT, PACKAGES, Finding, Rules
from ...._formats import requirements, versions
from .examined import ExaminedTensorFlow

RULES: Rules[ExaminedTensorFlow] = python_rules.RULES.copy()
_PROTOBUF = (
    r"Descriptors cannot (not )?be created directly|Error: .*(google\.protobuf|Protobuf [Gg]encode)"
    r"|unexpected keyword argument 'serialized_options'|'MessageFactory' object has no"
)
_KERAS = r"Another metric with the same name|NoneType copy mode|Error: .*\b(tf_)?[Kk]eras\b"


def _has_no_wheel(env: ExaminedTensorFlow) -> bool:
    known = {each for release in env.tables.newest_first for each in release.python}
    return versions.numeric_order(versions.series(env.found["python"])) > max(map(versions.numeric_order, known))


@RULES.add("python-too-new", breaks=[IMPORT], before="package-shadowed")
def _too_new(env: ExaminedTensorFlow) -> Iterator[Finding]:
    """TensorFlow has no wheel for this Python."""
    if env.is_missing and _has_no_wheel(env):
        newest = env.tables.newest_first[0]
        yield Finding(
            "TensorFlow has no wheel for this Python",
            [f"It is Python {env.found['python']}"],
            f"TensorFlow {newest.version} runs on {listing(newest.python)}, so pip finds no matching distribution.",
            f"Make the environment with Python {newest.python[-1]}. {env.rebuild}",
        )


@RULES.add("tensorflow-missing", breaks=[IMPORT], follows=["python-too-new"], before="package-shadowed")
def _missing(env: ExaminedTensorFlow) -> Iterator[Finding]:
    """TensorFlow is not installed."""
    if env.is_missing:
        python = versions.series(env.found["python"])
        served = [versions.series(each.version) for each in env.tables.newest_first if python in each.python]
        yield Finding(
            "TensorFlow is not installed here",
            [env.error("tensorflow"), f"Python {python} has wheels from {served[-1]} to {served[0]}" if served else ""],
            "It was installed into another Python, or its installation failed.",
            env.rebuild,
        )


@RULES.add("several-tensorflows", breaks=[PACKAGES], before="cpu-lacks-avx")
def _several(env: ExaminedTensorFlow) -> Iterator[Finding]:
    """Two TensorFlow packages share one folder."""
    rivals = [each for each in env.own_distributions if each["folder"] == env.own_distributions[0]["folder"]]
    names = [each["name"] for each in rivals]
    if len(rivals) > 1 and not env.found["conda"] and "tensorflow-cpu-aws" not in names:
        yield Finding(
            "Several TensorFlow packages share one folder",
            [f"{each['name']} {each['version']}" for each in rivals],
            "Each overwrites the other's files, so Python imports the last one installed, or a mixture of them.",
            f"Run `{env.pip('uninstall', *names)}`, then install one of them.",
            warning=True,
        )


@RULES.add("protobuf-clash", breaks=[IMPORT, COMPUTING], follows=[PACKAGES], before="numpy-clash")
def _protobuf(env: ExaminedTensorFlow) -> Iterator[Finding]:
    """protobuf does not fit this TensorFlow."""
    return python_rules.clash(env, "protobuf", _PROTOBUF, "protobuf")


@RULES.add(
    "keras-clash",
    breaks=[IMPORT, COMPUTING],
    follows=[PACKAGES, "numpy-clash", "protobuf-clash"],
    before="import-hangs",
)
def _keras(env: ExaminedTensorFlow) -> Iterator[Finding]:
    """Keras, or a setting of it, does not fit this TensorFlow."""
    legacy = env.variables.get("TF_USE_LEGACY_KERAS", "").lower() in ("1", "true") and not env.installed("tf-keras")
    backend = env.said(r"Unable to import backend|keras/src/backend/(torch|jax)|No module named '(torch|jax|openvino)'")
    if env.has_failed and legacy and versions.matches(env.version or "0", ">=2.16"):
        yield Finding(
            "Keras 2 is asked for, and not installed",
            [env.setting("TF_USE_LEGACY_KERAS"), env.error("tensorflow", "keras")],
            "From TensorFlow 2.16, Keras 2 is the separate package tf-keras.",
            f"Unset the variable. Or: {env.install(f'tf-keras=={versions.series(env.version)}.*')}",
        )
    elif env.has_failed and backend:
        yield Finding(
            "Keras is set to another backend",
            [env.error("tensorflow", "keras"), env.setting("KERAS_BACKEND") or "~/.keras/keras.json chooses it"],
            "tf.keras is Keras itself, and follows that choice.",
            "Run `export KERAS_BACKEND=tensorflow`.",
        )
    else:
        # If only the import of Keras failed, any error counts, since TensorFlow wraps it in one of its own.
        pattern = r"^\w+(Error|Exception): " if env.error("keras") else _KERAS
        yield from python_rules.clash(env, "Keras", pattern, "keras")


@RULES.add("triton-clash", before="import-hangs")
def _triton(env: ExaminedTensorFlow) -> Iterator[Finding]:
    """Triton, which PyTorch brings, crashes a process that has imported this TensorFlow."""
    row, triton = env.tables.companions.get("triton"), env.installed("triton")
    if not (row and row.enabled and triton and env.version and versions.matches(env.version, row.release)):
        return
    if not all(versions.matches(triton, requirements.version_range(each)) for each in row.constraints):
        yield Finding(
            "Triton crashes a process that has imported this TensorFlow",
            [f"TensorFlow is {env.version}, and triton {triton}"],
            "Both hold a copy of LLVM. PyTorch loads Triton as soon as it makes an optimizer.",
            "Put `import triton` before the import of TensorFlow, or keep the two in separate environments.",
            warning=True,
        )
