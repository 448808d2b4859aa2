"""Tiny real wheels, in a folder that stands in for an index where new releases appear."""

import base64
import hashlib
import shutil
import zipfile
from pathlib import Path


def publish(folder, name, version, code="", more=None):
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": f"VERSION = {version!r}\n{code}",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        **(more or {}),
    }
    rows = [f"{path},sha256={_digest(text)},{len(text)}\n" for path, text in files.items()]
    wheel = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, text in {**files, f"{info}/RECORD": "".join([*rows, f"{info}/RECORD,,\n"])}.items():
            archive.writestr(path, text)
    wheel.chmod(0o644)
    _list(folder)
    return wheel


def source_tree(folder, name, code, build_requires=()):
    """A source package whose build runs `code`, which defines `REPORT`. Its module `name` then has that too."""
    tree = folder / f"{name}-1.0"
    tree.mkdir(parents=True)
    (tree / "pyproject.toml").write_text(
        f'[build-system]\nrequires = {list(build_requires)}\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )
    shutil.copy(__file__, tree / "wheelhouse.py")
    (tree / "backend.py").write_text(
        f"import pathlib, wheelhouse\n{code}\n"
        "def build_wheel(folder, config_settings=None, metadata_directory=None):\n"
        f"    return wheelhouse.publish(pathlib.Path(folder), {name!r}, '1.0', f'REPORT = {{REPORT!r}}').name\n"
    )
    return tree


def publish_source(folder, name, code="REPORT = None", build_requires=()):
    tree = source_tree(folder, name, code, build_requires)
    archive = Path(shutil.make_archive(str(tree), "gztar", folder, tree.name))
    shutil.rmtree(tree)
    _list(folder)
    return archive


def _list(folder):
    links = (
        f'<a href="{each.name}#sha256={hashlib.sha256(each.read_bytes()).hexdigest()}">{each.name}</a>\n'
        for each in sorted([*folder.glob("*.whl"), *folder.glob("*.tar.gz")])
    )
    (folder / "index.html").write_text("".join(links))


def _digest(text):
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
