# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _targets
short_description: Private. The host pattern of this collection's playbooks
author: gpulab.stack contributors (!UNKNOWN)
description:
  - Private to the collection, and free to change in any release.
  - Returns the pattern, or fails if it selects no host. Ansible itself would only warn, and exit with success.
options:
  _terms:
    description: A host pattern.
    required: true
  unnamed_limit:
    description: For a pattern that the user did not give, the most hosts that it may select without C(--limit).
    type: int
"""

RETURN = r"""
_raw:
  description: The pattern.
  type: list
  elements: str
"""

from typing import Any

from ansible import context
from ansible.errors import AnsibleError
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: dict[str, Any] | None = None, **kwargs: Any) -> list[str]:
        pattern = (terms[0] if isinstance(terms[0], str) else ",".join(terms[0] or [])).strip()
        if context.CLIARGS.get("syntax"):
            return [pattern or "all"]
        inventory = InventoryManager(DataLoader(), parse=False)
        for group, hosts in (variables or {}).get("groups", {}).items():
            inventory.add_group(group)
            for host in hosts:
                inventory.add_host(host, group=group)
        limit = context.CLIARGS.get("subset")
        if pattern == "all" and limit == "localhost":  # `all` leaves out the implicit localhost.
            return [limit]
        inventory.subset(limit)
        if not pattern or not inventory.get_hosts(pattern):
            raise AnsibleError(
                f"gpu_host_targets '{pattern}'{f' with --limit {limit}' if limit else ''} selects no host. "
                "Give an inventory with -i, or -e gpu_host_targets=localhost for this machine."
            )
        hosts, most = inventory.get_hosts(pattern), kwargs.get("unnamed_limit")
        if most and not limit and len(hosts) > most:
            raise AnsibleError(
                f"This playbook deletes files, and the inventory has {len(hosts)} hosts. Name those that you mean "
                f"with --limit, or with -e gpu_host_targets={hosts[0].name}."
            )
        return [pattern]
