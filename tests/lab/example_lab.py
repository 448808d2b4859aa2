"""A copy of examples/lab, with the collection installed as its README says, from a local git repository."""

import json
import shutil

from tools.bootstrap import CHECKOUT

from . import collection


class Lab:
    def __init__(self, folder):
        self.folder = shutil.copytree(CHECKOUT / "examples/lab", folder / "lab")
        (folder / "vault-password").write_text("open-sesame")
        self.env = {"ANSIBLE_VAULT_PASSWORD_FILE": str(folder / "vault-password"), "ANSIBLE_NOCOLOR": "true"}
        clone = collection.repository(folder)
        collection.call("git", "branch", "-M", "main", cwd=clone).succeeded()
        redirect = {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"url.{clone.as_uri()}.insteadOf",
            "GIT_CONFIG_VALUE_0": "https://git.example.org/lab/gpulab-stack.git",
        }
        self.run("ansible-galaxy collection install -r requirements.yml", env=redirect)

    def connect(self, name, host, **variables):
        file = self.folder / f"inventory/host_vars/{name}.json"
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps({**host.connection(), **variables}))

    def run(self, command, controller=None, env=None):
        """With only the collection that the example's ansible.cfg finds, and without Molecule's settings."""
        unset = (f"--unset=ANSIBLE_{name}" for name in ("COLLECTIONS_PATH", "CONFIG", "FORCE_COLOR"))
        words = ["env", *unset, *command.split()]
        variables = {**self.env, **(env or {})}
        return collection.call(*words, cwd=self.folder, controller=controller, env=variables).succeeded()
