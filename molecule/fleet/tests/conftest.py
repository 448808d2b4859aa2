import os
from pathlib import Path

import pytest

from tests.lab.containers import Host


@pytest.fixture(scope="session")
def folder():
    return Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"])


@pytest.fixture(scope="session")
def v100(folder):
    return Host("gpulab-v100", folder)
