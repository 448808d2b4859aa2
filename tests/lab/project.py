"""A user's own project on the controller: an inventory in YAML or INI, group_vars, and a vault password."""

import shlex
from pathlib import Path

import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from . import collection

FORMS = ("yaml", "ini")
_PASSWORD = "the vault's password"


class Vaulted(str):
    """It is written as `ansible-vault encrypt_string` prints it."""


class _Dumper(yaml.SafeDumper):
    pass


def _encrypted(dumper, text):
    cipher = VaultLib().encrypt(str(text), VaultSecret(_PASSWORD.encode()))
    return dumper.represent_scalar("!vault", cipher.decode(), style="|")


_Dumper.add_representer(Vaulted, _encrypted)


class Project:
    def __init__(self, folder, form, hosts, **settings):
        """`hosts` has each host's own variables. They are all in the group `lab`, which gets the `settings`."""
        self.folder, self.lock = Path(folder), Path(folder, "gpulab.lock")
        self.inventory = self.folder / {"yaml": "hosts.yml", "ini": "hosts.ini"}[form]
        (self.folder / "group_vars").mkdir(parents=True, exist_ok=True)
        (self.folder / "vault-password").write_text(_PASSWORD)
        lines = (
            " ".join([name, *(f"{key}={shlex.quote(str(value))}" for key, value in own.items())])
            for name, own in hosts.items()
        )
        as_ini = "".join(f"{line}\n" for line in ("[lab]", *lines))
        self.inventory.write_text(as_ini if form == "ini" else yaml.safe_dump({"lab": {"hosts": hosts}}))
        self.settings = {}
        self.set(**settings)

    def set(self, **settings):
        self.settings.update(settings)
        (self.folder / "group_vars/lab.yml").write_text(yaml.dump(self.settings, Dumper=_Dumper))

    def run(self, playbook, *options, cwd=None, controller=None, env=None):
        """`playbook` is the name of one of ours, or the path of the user's own."""
        name = playbook if isinstance(playbook, Path) else f"gpulab.stack.{playbook}"
        variables = {
            "ANSIBLE_CALLBACK_RESULT_FORMAT": "yaml",
            "ANSIBLE_PIPELINING": "true",
            "ANSIBLE_NOCOLOR": "true",
            "ANSIBLE_VAULT_PASSWORD_FILE": str(self.folder / "vault-password"),
            **(env or {}),
        }
        command = ["ansible-playbook", name, "-i", self.inventory, *options]
        return collection.call(*command, cwd=cwd or self.folder, controller=controller, env=variables)
