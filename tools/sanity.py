"""ansible-test sanity, on the built collection: ansible-test insists on a real ansible_collections tree."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.bootstrap import CHECKOUT


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        install = ["ansible-galaxy", "collection", "install", "--force", f"--collections-path={folder}", str(CHECKOUT)]
        subprocess.run(install, check=True)
        collection = Path(folder, "ansible_collections", "gpulab", "stack")
        (collection / "tests").mkdir()
        for name in ("galaxy.yml", "tests/config.yml"):
            shutil.copy(CHECKOUT / name, collection / name)
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        command = ["ansible-test", "sanity", f"--python={python}", *sys.argv[1:]]
        return subprocess.run(command, cwd=collection, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
