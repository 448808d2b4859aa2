"""Who may open AMD's device nodes: the members of their groups, or everyone. A site's own udev rule comes first."""

from __future__ import annotations

import grp
import os
from dataclasses import dataclass, field, replace
from typing import Sequence

from ..._base.commands import must
from ..._base.errors import StackError
from ..._base.process import Account
from ..._base.sysroot import Sysroot
from ..._base.text import listing
from ..._detect import amd, pci, udev
from ..._system import ledger
from ..._system.ledger import HEADER, File, Ledger

_RULE = udev.OUR_FILE
_USUAL_GROUPS = ("video", "render")
_OPEN = """SUBSYSTEM=="kfd", KERNEL=="kfd", MODE="0666"
SUBSYSTEM=="drm", KERNEL=="renderD*", DRIVERS=="amdgpu", MODE="0666"
"""


def witness(root: Sysroot, named: str | None = None) -> Account:
    """The ordinary user who proves that the GPUs work: the one that the settings name, or else `nobody`.

    Where the site's own rule keeps the GPUs for a group, `nobody` acts as a member of that group.
    """
    if named:
        return Account.named(named)
    account = Account.unprivileged()
    if os.geteuid() != 0 or not udev.restricting_files(root):
        return account
    return replace(account, extra_groups=tuple(sorted({os.stat(each).st_gid for each in _nodes(root)} - {0})))


def _nodes(root: Sysroot) -> list[str]:
    cards = [gpu["address"] for gpu in pci.scan(root)[0] if gpu["vendor"] == "amd"]
    names = ["/dev/kfd", *(node for each in cards for node in amd.render_nodes(root, each))]
    return [str(root.path(name)) for name in names if root.path(name).exists()]


@dataclass
class DeviceAccess:
    root: Sysroot
    own: Ledger
    act: bool
    own_nodes: bool  # False in a container, whose device nodes are its host's.
    steps: list[str] = field(default_factory=list)

    def require_permission_to_open(self) -> None:
        """Refuse to open the GPUs to everyone if a rule of the site restricts them. Call it before any change."""
        files = udev.restricting_files(self.root)
        if files:
            raise StackError(
                f"rocm_driver_access is everyone, but this host's own rule in {listing(files)} restricts the GPUs. "
                "Remove that rule, or unset rocm_driver_access to keep it."
            )

    def grant(self, accounts: Sequence[Account], *, everyone: bool | None) -> list[str]:
        """Put the accounts into the GPUs' groups, and open or close the GPUs to all. Return who must log in again."""
        if everyone is None:
            everyone = not udev.restricting_files(self.root)
        if not everyone:
            self._close()
        elif ledger.differing({_RULE: File(HEADER + _OPEN)}) or any(
            os.stat(each).st_mode & 0o006 != 0o006 for each in self._nodes() if self.own_nodes
        ):
            self.steps.append("open the GPUs to every user")
            if self.act:
                self.own.write({_RULE: File(HEADER + _OPEN)})
                self._set_modes(kfd=0o666, render=0o666)
        groups = self._groups()
        for account in accounts:
            lacking = [each.gr_name for each in groups if each.gr_gid not in os.getgrouplist(account.name, account.gid)]
            self.steps += [f"add {account.name} to {listing(lacking)}"] if lacking else []
            for group in lacking if self.act else []:
                self.own.note(members=sorted({*self.own.notes.get("members", []), f"{account.name}:{group}"}))
                must(f"Adding {account.name} to {group}", "gpasswd", "--add", account.name, group)
        return [] if everyone else [each.name for each in accounts if self._has_an_older_login(each)]

    def revoke(self) -> None:
        self._close()
        members = self.own.notes.get("members", [])
        self.steps += ["take back the group memberships"] if members else []
        for user, __, group in (each.rpartition(":") for each in members if self.act):
            if any(each.gr_name == group and user in each.gr_mem for each in grp.getgrall()):
                must(f"Taking {user} out of {group}", "gpasswd", "--delete", user, group)
        if self.act:
            self.own.note(members=[])

    def _close(self) -> None:
        if _RULE in self.own.files:
            self.steps.append("leave the GPUs to the members of their groups")
            if self.act:
                modes = {rule.node: rule.mode for rule in udev.site_rules(self.root) if rule.mode is not None}
                self._set_modes(**{"kfd": 0o660, "render": 0o660, **modes})
                self.own.delete([_RULE])

    def _set_modes(self, *, kfd: int, render: int) -> None:
        """Change the nodes directly, since having udev replay its events would disturb a running desktop."""
        for node in self._nodes() if self.own_nodes else []:
            os.chmod(node, kfd if os.path.basename(node) == "kfd" else render)

    def _nodes(self) -> list[str]:
        return _nodes(self.root)

    def _groups(self) -> list[grp.struct_group]:
        """The groups that give access: video, render, and any but root's that the nodes really have."""
        numbers = {os.stat(node).st_gid for node in self._nodes()} - {0}
        return [each for each in grp.getgrall() if each.gr_name in _USUAL_GROUPS or each.gr_gid in numbers]

    def _has_an_older_login(self, account: Account) -> bool:
        needed = {str(os.stat(node).st_gid) for node in self._nodes()} - {"0", str(account.gid)}
        statuses = (self.root.fields(f"/proc/{pid}/status", ":") for pid in self.root.names("/proc") if pid.isdigit())
        return any(
            each.get("Uid", "").split()[:1] == [str(account.uid)] and not needed.issubset(each["Groups"].split())
            for each in statuses
        )
