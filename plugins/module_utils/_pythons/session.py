"""Runs a probe in someone's interpreter as they would start it, with a throw-away home for whatever it writes."""

from __future__ import annotations

import base64
import contextlib
import glob
import json
import os
import pwd
import re
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Callable, Iterator, Mapping, Sequence

from .._base import sandbox
from .._base.process import Account, Completed, never, run
from .._contracts.doctor import Scripts
from .._envs.container import inside
from .._frameworks.known_frameworks import probe_variables
from . import accounts, frameworks, read_only
from .discovery import Interpreter
from .framework_traits import FrameworkTraits
from .frameworks import FRAMEWORKS

# The variables that decide what a framework loads and sees. Others can hold secrets, and are never reported.
STEERING = re.compile(
    r"LD_LIBRARY_PATH|LD_PRELOAD|PYTHON(PATH|HOME|NOUSERSITE)|XLA_FLAGS|(CUDA|ROCM)_(HOME|PATH)|CUDA_DEVICE_ORDER"
    r"|(CUDA|ROCR|HIP)_VISIBLE_DEVICES|HSA_OVERRIDE_GFX_VERSION|MIOPEN_USER_DB_PATH|KERAS_BACKEND"
    + "".join(f"|{name}" for each in FRAMEWORKS for name in each.steering_variables)
)
_RUNNING_CODE = ("PYTHONPATH", "CC", "CXX")
_SHELL_SECONDS = 15
_MARK = "gpulab-variables"
# In base64, since a value may hold a file name that is not UTF-8.
_PRINT = f"printf {_MARK}; /usr/bin/env -0 | /usr/bin/env PATH=/usr/bin:/bin base64; printf {_MARK}"
_ACTIVATE = f'for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script"; done; {_PRINT}'
# The variables and the XLA options that would make a framework write outside its throw-away home.
_OUTPUTS = re.compile(
    r"XDG_(CACHE|CONFIG|DATA|STATE)_HOME|CUDA_CACHE_PATH|KERAS_HOME|MIOPEN_(USER_DB_PATH|CUSTOM_CACHE_DIR)"
    r"|AMD_COMGR_CACHE_DIR|MPLCONFIGDIR" + "".join(f"|{name}" for each in FRAMEWORKS for name in each.output_variables)
)
# It prints those of the modules in its arguments that it could import. The path alone is searched first, since asking
# the start-up hook of our environments would load CUDA. What an uninstalled package leaves behind has no location.
_FIND_MODULES = """
import importlib.machinery, importlib.util, sys
for find in (importlib.machinery.PathFinder.find_spec, importlib.util.find_spec):
    found = [name for name in sys.argv[1:] if getattr(find(name), "has_location", False)]
    if found:
        break
print("\\n" + " ".join(found))
"""
_XLA_OUTPUTS = re.compile(r"--(?:tf_)?xla_\w*(?:dump\w*_to|cache_dir|cache_directory|cache_file)=\S+")


@dataclass
class Session:
    interpreter: Interpreter
    account: Account
    scratch: Path
    variables: dict[str, str]
    from_activation: list[str]  # The steering variables that activation set or changed.
    logged_in: bool
    skipped_scripts: bool  # Some were not run, because this host cannot keep them from writing.
    folders: Sequence[str] = ()  # What a container must see.

    def arguments(self, probe: ModuleType, request: Mapping[str, object]) -> list[str]:
        """Write the probe into the throw-away home, and return the arguments with which Python runs it."""
        return [sandbox.write_probe(self.scratch, probe, self.account), json.dumps(request)]

    def start(self, timeout: float) -> tuple[Completed, list[FrameworkTraits]]:
        """Start Python alone. Return how that went, and its frameworks, the main one first. There is always one.

        Python itself is asked, since it may find them outside its folder, as a personal environment does.
        """
        done = self.python(["-c", _FIND_MODULES, *frameworks.MODULES], timeout, {})
        found = frameworks.among(done.stdout.split()) if done.ok else []
        return done, list(dict.fromkeys([*self.interpreter.planned_for, *found])) or [self.interpreter.framework]

    def python(
        self, arguments: list[str], timeout: float, variables: Mapping[str, str], until: Callable[[], bool] = never
    ) -> Completed:
        kept = {
            name: _XLA_OUTPUTS.sub("", value) if name.endswith("XLA_FLAGS") else value
            for name, value in sandbox.without_credentials(self.variables).items()
            if not _OUTPUTS.fullmatch(name)
        }
        env = {
            "PYTHONUSERBASE": f"{self.variables['HOME']}/.local",
            **kept,
            "HOME": str(self.scratch),
            "TMPDIR": str(self.scratch),
            "PYTHONDONTWRITEBYTECODE": "1",
            **probe_variables(self.scratch),
            **variables,
        }
        container = inside.settings(Path(self.interpreter.prefix))
        if container:
            return inside.python(
                container,
                arguments,
                timeout=timeout,
                env=env,
                cwd=self.scratch,
                account=self.account,
                until=until,
                folders=self.folders,
            )
        # Started through its real folder, so that a link's owner cannot point it elsewhere after it was checked.
        python = os.path.join(self.interpreter.prefix, *Path(self.interpreter.path).parts[-2:])
        return run([python, *arguments], timeout=timeout, env=env, cwd=self.scratch, account=self.account, until=until)


@contextlib.contextmanager
def opened(interpreter: Interpreter, account: Account, shell_of: Account | None, scripts: Scripts) -> Iterator[Session]:
    """Prepare to run the interpreter as `account`, with the settings of the shell of `shell_of` and of activation."""
    shells = _Shells(scripts)
    with sandbox.home_of(account, None) as scratch:
        plain = _plain(account, scratch)
        logged_in = _after_login(shell_of, shells) if shell_of else None
        before = logged_in or plain
        if logged_in and shell_of != account:
            before = {**plain, **_lent(logged_in)}
        before = {**before, "TMPDIR": str(scratch)}
        after = _activated(interpreter, account, before, scratch, shells)
        changed = [name for name, value in after.items() if STEERING.fullmatch(name) and before.get(name) != value]
        yield Session(interpreter, account, scratch, {**plain, **after}, changed, logged_in is not None, shells.skipped)


@dataclass
class _Shells:
    scripts: Scripts
    skipped: bool = False

    def variables_after(
        self, argv: list[str], account: Account, env: dict[str, str], scratch: Path
    ) -> dict[str, str] | None:
        """The variables that a shell command prints with `_PRINT`. None if it is not run, or does not answer."""

        def work() -> Completed:
            return run(argv, timeout=_SHELL_SECONDS, env=env, cwd=scratch, account=account, until=never)

        if self.scripts == "never":
            return None
        try:
            done = work() if self.scripts == "freely" else read_only.call(work, accounts.home(account), scratch)
        except read_only.NoConfinementError:
            self.skipped = True
            return None
        printed = re.search(rf"{_MARK}([\w+/=\n]+){_MARK}", done.stdout)
        with contextlib.suppress(ValueError):
            entries = os.fsdecode(base64.b64decode(printed[1] if printed else "")).split("\0")[:-1]
            return dict(entry.partition("=")[::2] for entry in entries) or None
        return None


def _plain(account: Account, scratch: Path) -> dict[str, str]:
    inherited = dict(os.environ) if account.uid == os.geteuid() else _lent(os.environ)
    return {**sandbox.clean_environment(account, scratch), **inherited, "HOME": accounts.home(account)}


def _lent(variables: Mapping[str, str]) -> dict[str, str]:
    """One user's variables that may steer another's Python. Those that would run their code are left out."""
    return {name: value for name, value in variables.items() if STEERING.fullmatch(name) and name not in _RUNNING_CODE}


def _after_login(account: Account, shells: _Shells) -> dict[str, str] | None:
    try:
        shell = pwd.getpwuid(account.uid).pw_shell
    except KeyError:
        return None
    # The shell must be interactive: the usual .bashrc returns early otherwise, above most people's settings.
    options = ["-i"] if shell.endswith("csh") else ["-l", "-i"]
    with sandbox.home_of(account, None) as scratch:
        env = {**_plain(account, scratch), "TMPDIR": str(scratch), "HISTFILE": os.devnull, "TERM": "dumb"}
        return shells.variables_after([shell, *options, "-c", _PRINT], account, env, scratch)


def _activated(
    interpreter: Interpreter, account: Account, env: dict[str, str], scratch: Path, shells: _Shells
) -> dict[str, str]:
    """The variables after activating the environment. Ours are not activated, since they must work without."""
    prefix = interpreter.prefix
    if interpreter.ours:
        return env
    env = {**env, "PATH": f"{prefix}/bin:{env.get('PATH', sandbox.SYSTEM_PATH)}"}
    if not os.path.isdir(f"{prefix}/conda-meta"):
        return env
    env["CONDA_PREFIX"] = prefix
    state = run(["head", "--bytes=65536", f"{prefix}/conda-meta/state"], timeout=_SHELL_SECONDS, account=account)
    with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):  # `conda env config vars set` wrote it.
        env.update({name: str(value) for name, value in json.loads(state.stdout)["env_vars"].items()})
    if glob.glob(f"{glob.escape(prefix)}/etc/conda/activate.d/*.sh"):
        return shells.variables_after(["/bin/bash", "-c", _ACTIVATE], account, env, scratch) or env
    return env
