"""Release 1.0.0, taken from this repository's history, so that tests can have it write what users still have."""

import io
import subprocess
import tarfile

from tools.bootstrap import CHECKOUT

from .collection import Installed

COMMIT = "35ff244"


def install(folder):
    installed = Installed(folder / "release")
    command = ["git", "-c", f"safe.directory={CHECKOUT}", "archive", COMMIT]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, check=False)
    assert done.returncode == 0, f"This test needs the commit {COMMIT}. Run `git fetch --unshallow`.\n{done.stderr}"
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(installed.folder, filter="data")
    return installed
