"""What our action plugins share."""

from __future__ import annotations

import base64
import os
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._errors import StackError
from ..module_utils._store import Json
from ..module_utils._text import tail
from ._inputs.requirements import Reader


def show(text: str, color: str | None = None) -> None:
    """Print at once, also in the middle of a task, without spoiling a callback whose output is parsed."""
    parsed = "json" in str(vars(constants).get("DEFAULT_STDOUT_CALLBACK", ""))
    Display().display(text, color=color, stderr=parsed)


class StackAction(ActionBase):
    _supports_check_mode = True
    task_vars: Json

    def perform(self, arguments: Json) -> Json:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: Json | None = None) -> Json:
        self.task_vars = task_vars or {}
        result = super().run(tmp, task_vars)
        try:
            return {"changed": False, **result, **self.perform(dict(self._task.args))}
        except (StackError, OSError) as error:
            return {"changed": False, "failed": True, "msg": str(error)}

    def announce(self, text: str) -> None:
        if not self._task.no_log:
            show(f"[{self.task_vars.get('inventory_hostname')}] {text}")

    def on_host(self, module: str, **arguments: Any) -> Json:
        result: Json = self._execute_module(module_name=module, module_args=arguments, task_vars=self.task_vars)
        if result.get("failed"):
            raise StackError(f"{result.get('msg')}\n{tail(str(result.get('module_stderr', '')))}".strip())
        result.pop("invocation", None)
        return result

    def open_file(self, name: str, on_host: bool = False) -> tuple[str, Reader]:
        """Find a file as `copy` would, and return its path and a reader for it and its neighbours."""

        def read(path: str) -> str:
            if on_host:
                content = base64.b64decode(self.on_host("ansible.legacy.slurp", src=path)["content"])
            elif os.path.isfile(path):
                content = Path(self._loader.get_real_file(path)).read_bytes()
            else:
                raise StackError(f"There is no file {path} on the controller. Correct the path.")
            try:
                return content.decode("utf-8-sig")
            except UnicodeError:
                raise StackError(
                    f"{path} is not UTF-8 text (PowerShell's > writes UTF-16). Save it as UTF-8."
                ) from None

        if on_host:
            return name, read
        try:
            return str(self._find_needle("files", name)), read
        except AnsibleError:
            # Our own playbooks live in the collection, far from the user's files.
            return os.path.abspath(os.path.expanduser(name)), read
