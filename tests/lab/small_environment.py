"""A generation that is a real virtual environment, with tiny real wheels unpacked into it."""

import subprocess
import sys
import time
import zipfile

from plugins.module_utils._base.process import Account
from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._envs import inventory
from plugins.module_utils._envs.generation import Generation
from plugins.module_utils._envs.layout import Layout
from plugins.module_utils._envs.recipe import Recipe
from plugins.module_utils._verify.verification import Verification
from tests.lab import wheelhouse


def asking(*pip, conda=(), skip=(), test=""):
    return {"pip": [*pip], "conda": [*conda], "skip_imports": [*skip], "test_command": test}


class SmallEnvironment:
    def __init__(self, folder, number=1, python=sys.executable):
        self.folder, self.layout = folder, Layout.at(str(folder / "root"))
        self.target = Generation(self.layout, "lab", number)
        self.target.workspace.mkdir(parents=True)
        subprocess.run([python, "-m", "venv", "--without-pip", self.target.prefix], check=True)
        self.site = self.target.site_packages

    def install(self, name, code="", more=None):
        """Install a wheel whose module has the package's name."""
        with zipfile.ZipFile(wheelhouse.publish(self.folder, name, "1.0", code, more)) as wheel:
            wheel.extractall(self.site)

    def install_files(self, name, files):
        """Install a package that has just these files."""
        record = f"{name}-1.0.dist-info/RECORD"
        for path, text in {**files, record: "".join(f"{each},,\n" for each in (*files, record))}.items():
            (self.site / path).parent.mkdir(parents=True, exist_ok=True)
            (self.site / path).write_text(text)

    def finish(self, pins=(), **recipe):
        self.target.records.mkdir()
        inventory.take(self.target)
        self.target.finish(Recipe(**recipe), {"conda": [], "pip": [*pins]}, time.time())
        return self

    def verification(self, rung="compute", check_mode=False):
        return Verification(self.layout, rung, Account.current(), check_mode, Sysroot(self.folder / "host"))

    def site_run(self, asked, rung="compute", look_only=False, **options):
        return before_switch(self.verification(rung), self.target, [], look_only=look_only, acceptance=asked, **options)


def before_switch(verification, target, gpus, *, declared=False, look_only=False, **options):
    staging = {"gpus_declared": declared, "look_only": look_only}
    return verification.before_switch(target, {"gpus": gpus, **options}, staging)
