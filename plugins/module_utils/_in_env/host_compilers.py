"""Tries the C and C++ compilers as Triton and torch.compile find and use them. Runs on Python from 3.6 on."""

# It runs without Ansible, and so without run_command.
# pylint: disable=ansible-bad-function

import ctypes
import os
import shlex
import shutil
import subprocess
import sysconfig

from .probing import ProbeError, say

# By its usual name: the variable that names another, the language, and a header of that language's library.
_COMPILERS = {"gcc": ("CC", "c", "stdlib.h"), "g++": ("CXX", "c++", "cstdint")}
_ST_NOEXEC = 8  # From sys/statvfs.h. The os module has it only where Python was built with it.
_SOURCE = """#include <Python.h>
#include <{header}>
#ifdef __cplusplus
extern "C"
#endif
int major_release(void) {{ return PY_MAJOR_VERSION; }}
"""


def can_load() -> bool:
    """Whether a library that is built in the current folder can run. Hardened hosts mount /tmp with noexec."""
    return not os.statvfs(".").f_flag & _ST_NOEXEC


def working() -> "dict[str, str]":
    """Build and load a small library with each compiler, in the current folder. Return their paths."""
    found = {}
    for name, (variable, language, header) in _COMPILERS.items():
        say(step=f"building a library with {name}")
        program, *options = shlex.split(os.environ.get(variable) or name)
        path, library = shutil.which(program), os.path.abspath(f"made-by-{name}.so")
        if not path:
            raise ProbeError(f"{program} is not on the PATH")
        options += ["-shared", "-fPIC", "-I", sysconfig.get_paths()["include"], "-o", library, "-x", language, "-"]
        source = _SOURCE.format(header=header).encode()
        done = subprocess.run([path, *options], input=source, stderr=subprocess.PIPE, timeout=300, check=False)
        if done.returncode:
            lines = done.stderr.decode(errors="replace").splitlines() or [f"status {done.returncode}"]
            raise ProbeError(f"{path} says: {next((each for each in lines if 'error' in each), lines[0])}")
        if can_load():
            ctypes.CDLL(library).major_release()
        found[name] = os.path.realpath(path)
    return found
