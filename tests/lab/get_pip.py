"""Stands in for the get-pip.py on Ansible's site: a borrowed pip installs the pinned one from the package index."""

import ensurepip
import runpy
import sys
from pathlib import Path

sys.path.insert(0, str(next(Path(ensurepip.__file__).with_name("_bundled").glob("pip-*.whl"))))
wanted = [each for each in sys.argv[1:] if each not in ("--no-setuptools", "--no-wheel")]
sys.argv[1:] = ["install", "--upgrade", "--force-reinstall", *wanted]
runpy.run_module("pip", run_name="__main__")
