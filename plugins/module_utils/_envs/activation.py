"""An environment's variables for the shells that activate it.

conda and micromamba set what `conda-meta/state` lists, in every shell, but paste it into commands without quoting
it. So only plain values go there, and the others into scripts of our own for sh, bash and zsh.
"""

from __future__ import annotations

import json
import re
import shlex
from pathlib import Path
from typing import Mapping

from .._in_env.startup import SET

_STATE = "conda-meta/state"
_SCRIPT = "etc/conda/{}.d/gpulab-variables.sh"
_PLAIN_VALUE = re.compile(r"[\w.,:/=@+-]+", re.ASCII)


def files(prefix: Path, variables: Mapping[str, str]) -> dict[Path, str]:
    """Each variable comes with the marker by which another environment's start-up hook takes it back."""
    marked = {**variables, **{SET + name: value for name, value in variables.items()}}
    # micromamba also turns the names in that file into capitals.
    plain = {name: value for name, value in marked.items() if name == name.upper() and _PLAIN_VALUE.fullmatch(value)}
    others = {name: value for name, value in marked.items() if name not in plain}
    found = {prefix / _STATE: json.dumps({"env_vars": plain})} if variables else {}
    if others:
        found[prefix / _SCRIPT.format("activate")] = "".join(_set(name, value) for name, value in others.items())
        found[prefix / _SCRIPT.format("deactivate")] = "".join(map(_restore, others))
    return found


def _set(name: str, value: str) -> str:
    return f'[ -z "${{{name}+set}}" ] || _gpulab_was_{name}="${name}"\nexport {name}={shlex.quote(value)}\n'


def _restore(name: str) -> str:
    was = f"_gpulab_was_{name}"
    return f'if [ -n "${{{was}+set}}" ]; then export {name}="${was}"; unset {was}; else unset {name}; fi\n'
