"""What our action plugins share."""

from __future__ import annotations

import base64
import gc
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible import context, errors
from ansible.errors import AnsibleConnectionFailure, AnsibleUndefinedVariable
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils._base.errors import StackError
from ...module_utils._base.printable import printable
from ...module_utils._base.stored import Json
from ...module_utils._base.text import redact, tail
from .._base.folders import is_ours
from .._base.plain import plain, plain_variables
from .._base.refusal import RefusalError
from .._formats import requirements
from .._lock import places
from .._rollout import put_aside
from .._rollout.host_state import HostState
from .._settings.declaration import Settings, UndefinedError
from .._settings.gpu_host import GpuHost
from .._terminal import overhearing
from .._terminal.news import Narrator
from . import host_python

Arguments = Mapping[str, Any]  # The options of a task.
Result = Mapping[str, object]

_FOR_ANSIBLE = ("warnings", "deprecations", "exception")  # Parts of a module's result that it wants back as they are.
# From ansible-core 2.19, a value of `omit` raises this. Before, it is a placeholder text.
_OMITTED: type | tuple[()] = vars(errors).get("AnsibleValueOmittedError", ())
_WINDOWS = (
    "This host runs Windows, and gpulab.stack sets up Linux only. Install NVIDIA's driver and WSL2 on it "
    "(`wsl --install`), and name the Linux inside WSL2 in the inventory."
)


def refused(refusal: RefusalError) -> Json:
    """The result of a task that ends in a refusal."""
    conflict = {"code": refusal.code, "message": redact(refusal.message)}
    return {"changed": False, "failed": True, "msg": redact(str(refusal)), "conflict": conflict}


class StackAction(ActionBase):
    _supports_check_mode = True
    task_vars: Json  # With plain values for all that we read; see plain_variables.
    settings: Settings  # The host's, read from the task's variables.
    cut_off = "The connection was lost"  # How the message of a failed connection starts.

    def perform(self, arguments: Arguments) -> Result:
        raise NotImplementedError

    def run(self, tmp: str | None = None, task_vars: Json | None = None) -> Json:
        # This process is a fork. Collecting its garbage would copy and walk all that the controller has of every host.
        gc.freeze()
        gc.set_threshold(100_000)
        self._ansible_vars = task_vars or {}
        self.task_vars = plain_variables(self._ansible_vars)
        self.settings = Settings(self.variable)
        host, task = str(self.task_vars.get("inventory_hostname")), str(self._task.name or self._task.action)
        self._narrator = Narrator(host, task, no_log=bool(self._task.no_log))
        with self._narrator.following():
            result = {**super().run(tmp, task_vars), **self._outcome()}
        if result["changed"] and HostState.of(self.task_vars).playbook == "plan":  # Its recap must not alarm anyone.
            result = {**result, "changed": False, "would_change": True}
        is_ours = "._" in self._task.action  # A user's hook may call a public module, and read its message.
        if result.get("failed") and is_ours and self.task_vars.get(put_aside.VARIABLE) and not Display().verbosity:
            return put_aside.brief(result, self._task.register)
        # Ansible prints a failure's message as it is, and it may quote a host or a package's build.
        return {**result, "msg": printable(result["msg"])} if isinstance(result.get("msg"), str) else result

    def _outcome(self) -> Json:
        try:
            return {"changed": False, **self.perform(plain(self._task.args))}
        except RefusalError as refusal:
            return refused(refusal)
        except (StackError, OSError) as error:
            return {"changed": False, "failed": True, "msg": redact(str(error))}
        except AnsibleConnectionFailure as error:
            # In our playbooks an unreachable host must stay in the play, since the report needs a host to run on.
            if not HostState.of(self.task_vars).is_reported:
                raise
            self._connection._shell.tmpdir = None  # Cleaning it up would raise the same error again.
            return {"changed": False, "failed": True, "connection_lost": True, "msg": f"{self.cut_off}: {error}"}

    def announce(self, text: str) -> None:
        """Print a line that stays on the screen."""
        self._narrator.announce(text)

    def doing(self, text: str) -> None:
        """Say what the task does from now on. The callback shows it only until something else takes its place."""
        self._narrator.doing(text)

    def with_diff(self, result: Result, lines: list[str]) -> Result:
        return {**result, "diff": {"prepared": "\n".join(lines)}} if self._task.diff and lines else result

    def on_host(self, module: str, **arguments: Any) -> Json:
        if getattr(self._connection._shell, "_IS_WINDOWS", False):
            raise RefusalError("windows", _WINDOWS)
        try:
            result = self._execute_module(module_name=module, module_args=arguments, task_vars=self._ansible_vars)
        except AnsibleConnectionFailure as error:
            if "Failed to create temporary directory" in str(error):
                self._refuse_windows()
            raise
        if "module_stderr" in result:
            self._refuse_windows()
        if result.get("failed"):
            failure = _failure(module, result)
            if host_python.is_unusable(failure, answered="module_stderr" not in result):
                found = self._connection.exec_command(host_python.SEARCH, sudoable=False)[1]
                failure = f"{host_python.advice(found.decode(errors='replace'))}\n{tail(failure, 3)}"
            raise StackError(failure)
        result.pop("invocation", None)
        return {plain(key): each if key in _FOR_ANSIBLE else plain(each) for key, each in result.items()}

    def variable(self, name: str) -> Any:
        """The plain value of one of the user's variables, with its templates evaluated. None if it is not set."""
        try:
            value = plain(self._templar.template(self._ansible_vars.get(name)))
        except AnsibleUndefinedVariable as error:
            raise UndefinedError(f"{name} uses an undefined variable: {error}. Define or correct it.") from None
        except errors.AnsibleError as error:
            if isinstance(error, _OMITTED):
                return None
            raise
        placeholder = self._ansible_vars.get("omit")
        return _without(value, placeholder) if isinstance(placeholder, str) else value

    def settings_so_far(self, lacking: str = "") -> Settings:
        """The settings, in which one counts as unset if it uses an undefined variable with `lacking` in its name."""

        def variable(name: str) -> object:
            try:
                return self.variable(name)
            except UndefinedError as error:
                if lacking not in str(error):
                    raise
                return None

        return Settings(variable)

    def _refuse_windows(self) -> None:
        """Recognize Windows where the inventory does not say so. cmd expands one word and PowerShell the other."""
        if b"Windows_NT" in self._connection.exec_command("echo %OS% $env:OS", sudoable=False)[1]:
            raise RefusalError("windows", _WINDOWS)

    def upload(self, file: Path, name: str) -> str:
        """Copy a file to the host and return its path there, where it lasts as long as the task."""
        shell = self._connection._shell
        if shell.tmpdir is None:
            self._make_tmp_path()
        destination: str = shell.join_path(shell.tmpdir, name)
        self._transfer_file(str(file), destination)
        self._fixup_perms2((shell.tmpdir, destination))  # type: ignore[no-untyped-call]
        return destination

    def find_file(self, folder: str, name: str | None, what: str) -> Path | None:
        """The controller's file that a setting names, looked for as `open_file` does."""
        if name is None:
            return None
        path = Path(self._search(folder, name)).expanduser().absolute()
        if not path.is_file():
            raise StackError(f"{what} names the file {path}, which the controller does not have. Correct the path.")
        return path

    def find_lock(self) -> Path | None:
        """The lock that this run follows, if any."""
        return next(iter(places.find(self.settings.of(GpuHost).lock, self.project_folders(), must_exist=True)), None)

    def project_folders(self) -> list[Path]:
        """The working directory, then the folders that hold the inventories and the user's own playbooks."""
        inventories = [Path(each) for each in plain(self.task_vars.get("ansible_inventory_sources", []))]
        # Under import_playbook, Ansible's base directory is ours, and only the command line names the user's playbook.
        named = plain(context.CLIARGS.get("args"))
        playbooks = [Path(each) for each in named if os.path.isfile(each)] if isinstance(named, list) else []
        folders = [
            *(Path(os.path.abspath(each)).parent for each in (*inventories, *playbooks) if os.path.exists(each)),
            *filter(os.path.isdir, inventories),
            Path(plain(self._loader.get_basedir())),
        ]
        return list(dict.fromkeys([Path.cwd(), *(each.absolute() for each in folders if not is_ours(each))]))

    def open_file(self, name: str, on_host: bool = False) -> tuple[str, requirements.Reader]:
        """Find a file as `copy` would, and return its path and a reader for it and its neighbours."""

        def read_on_host(path: str) -> str:
            return requirements.decode(
                base64.b64decode(self.on_host("ansible.legacy.slurp", src=path)["content"]), path
            )

        return (name, read_on_host) if on_host else requirements.open_local(self._search("files", name))

    def _search(self, folder: str, name: str) -> str:
        """The path of a user's file, on Ansible's search path or else in the working directory.

        Our own roles and playbooks are left out of the search, since a user's file may have the name of one of ours.
        """
        name = os.path.expanduser(name)
        bases = map(Path, plain([*self._task.get_search_path(), self._loader.get_basedir()]))
        paths = (path for base in bases if not is_ours(base) for path in (base / folder / name, base / name))
        return os.path.abspath(next(filter(os.path.exists, paths), name))


def _without(value: object, placeholder: str) -> object:
    """The value as a task's option would have it: what was given as `omit` is left out."""
    if isinstance(value, dict):
        return {key: _without(each, placeholder) for key, each in value.items() if each != placeholder}
    if isinstance(value, list):
        return [_without(each, placeholder) for each in value if each != placeholder]
    return None if value == placeholder else value


def _failure(module: str, result: Json) -> str:
    """Why a module failed. Where it crashed, the place of the message depends on ansible-core's release."""
    event = getattr(result.get("exception"), "event", None)  # From 2.19, an uncaught exception and its causes.
    if event and not result.get("msg"):
        lines = [f"The module {module} crashed:"]
        trace = event.formatted_traceback or ""
        while event:
            lines.append(event.msg or "an exception with no message.")
            event = event.chain and event.chain.follow and event.chain.event
        return tail(f"{' '.join(dict.fromkeys(lines))}\n{tail(trace, 15)}")
    # Over a terminal, as with ssh and no pipelining, the traceback is in the standard output.
    streams = (
        tail(overhearing.without_steps(str(result.get(key) or ""))) for key in ("module_stdout", "module_stderr")
    )
    return "\n".join(filter(None, [str(result.get("msg") or f"The module {module} failed."), *streams]))
