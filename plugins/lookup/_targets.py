# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _targets
short_description: Private. The host pattern of this collection's playbooks
author: gpulab.stack contributors (!UNKNOWN)
description:
  - Private to the collection, and free to change in any release.
  - Returns C(gpu_host_targets), or fails if it selects no host. Ansible itself would only warn, and exit with success.
options:
  within:
    description: Select only the targets in this group, which need not exist. They keep the order of the targets.
    type: str
  unnamed_limit:
    description:
      - The most hosts that may be selected if neither C(gpu_host_targets) nor C(--limit) names them.
      - A pattern that is empty, or only excludes hosts, names none.
    type: int
"""

RETURN = r"""
_raw:
  description: The pattern, in parts.
  type: list
  elements: str
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ansible import context
from ansible.errors import AnsibleError
from ansible.inventory.manager import InventoryManager, split_host_pattern
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.lookup import LookupBase
from ansible.template import Templar

from ..module_utils._base.text import count
from ..plugin_utils._settings.playbooks import Playbooks

_VARIABLE = Playbooks.variable("targets")


class LookupModule(LookupBase):
    _templar: Templar

    def run(self, terms: list[Any], variables: dict[str, Any] | None = None, **kwargs: Any) -> list[str]:
        variables = variables or {}
        group = kwargs.get("within")
        if group and group not in variables.get("groups", {}):
            return ["!all"]
        # An empty value is not taken for the default, since it could select every host by mistake.
        named = _VARIABLE in variables
        given: Any = self._templar.template(variables[_VARIABLE]) if named else Playbooks.targets.default
        pattern = (given if isinstance(given, str) else ",".join(given or [])).strip()
        most = None if named and _names_hosts(pattern) else kwargs.get("unnamed_limit")
        pattern = _checked(pattern, variables.get("groups", {}), most)
        return [pattern, f"&{group}"] if group else [pattern]


def _terms(pattern: str | None) -> list[str]:
    """The parts of a pattern, with the lines of the file in place of `@file`."""
    parts: list[str] = split_host_pattern(pattern or "")
    files = [Path(each[1:]) for each in parts if each.startswith("@")]
    lines = [line.strip() for file in files if file.is_file() for line in file.read_text(errors="replace").split("\n")]
    return [each for each in (*parts, *lines) if each and not each.startswith("@")]


def _names_hosts(pattern: str | None) -> bool:
    """Ansible takes a pattern without a name for all hosts. `--limit "$A,$B"` is one if both variables are empty."""
    return any(not each.startswith("!") for each in _terms(pattern))


def _checked(pattern: str, groups: Mapping[str, Iterable[str]], most: int | None) -> str:
    """The pattern for the play. Raise if it selects no host, or more than `most` that --limit does not name."""
    if context.CLIARGS.get("syntax"):
        return pattern or "all"
    inventory = InventoryManager(DataLoader(), parse=False)
    for group, members in groups.items():
        inventory.add_group(group)
        for host in members:
            inventory.add_host(host, group=group)
    limit = context.CLIARGS.get("subset")
    if pattern == "all" and limit == "localhost":  # `all` leaves out the implicit localhost.
        return "localhost"
    inventory.subset(limit)
    hosts = inventory.get_hosts(pattern) if _terms(pattern) else []
    if not hosts:
        raise AnsibleError(
            f"gpu_host_targets '{pattern}'{f' with --limit {limit}' if limit else ''} selects no host. "
            "Give an inventory with -i, or -e gpu_host_targets=localhost for this machine."
        )
    if most is not None and not _names_hosts(limit) and len(hosts) > most:
        raise AnsibleError(
            f"This playbook deletes files, and would run on {count(len(hosts), 'host')} that you have not named. Name "
            f"the hosts with --limit {hosts[0].name}, or with -e gpu_host_targets={hosts[0].name}. "
            "If you mean every host, use --limit all."
        )
    return pattern
