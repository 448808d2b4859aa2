"""A stand-in for PyTorch's own index, with tiny wheels.

Its layout is that of s3_management/manage_v2.py in pytorch/test-infra, which writes the real pages. Each build has a
folder below /whl, with a page for each project. A link gives the file's path from the server's top, with `%2B` for the
plus of a local version, and has a checksum only if one was stored with the file. Triton's builds have no local
version. Each folder also lists copies of other people's packages, such as NumPy and NVIDIA's libraries.
"""

import hashlib
import shutil
import tempfile
from pathlib import Path
from urllib.parse import quote

from tests.lab import wheelhouse


def wheel(folder, release, requires=(), origin=""):
    """A wheel, such as `torch 2.14.1+cu126`, whose module tells its `ORIGIN`."""
    name, version = release.replace("-", "_").split()
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    more = {f"{name}-{version}.dist-info/METADATA": "\n".join([*lines, *(f"Requires-Dist: {x}" for x in requires), ""])}
    folder.mkdir(parents=True, exist_ok=True)
    return wheelhouse.publish(folder, name, version, f"ORIGIN = {origin!r}\n", more)


def publish(top, build, release, requires=(), *, checksum=True):
    """Add a tiny wheel to the folder of a build, such as `cu126`. Returns the file."""
    with tempfile.TemporaryDirectory() as scratch:
        return add(top, build, wheel(Path(scratch), release, requires, "PyTorch's index"), checksum=checksum)


def add(top, build, source, *, checksum=True):
    project = top / "whl" / build / source.name.partition("-")[0].replace("_", "-")
    project.mkdir(parents=True, exist_ok=True)
    file = Path(shutil.copy(source, project.parent))
    fragment = f"#sha256={hashlib.sha256(file.read_bytes()).hexdigest()}" if checksum else ""
    with (project / "index.html").open("a") as page:
        page.write(f'<a href="/whl/{build}/{quote(file.name)}{fragment}">{file.name}</a><br/>\n')
    return file
