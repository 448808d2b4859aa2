"""The toolkit role and source builds delete and overwrite only what they made, and root trusts only root's folders."""

import os
import tarfile
from unittest.mock import Mock

import pytest

from plugins.module_utils._base.errors import StackError
from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._install.toolkit import toolkits
from plugins.module_utils._packages.model import Order
from plugins.module_utils._system import ledger
from plugins.module_utils._tensorflow_build import build_steps, workspace

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def write(file, text=""):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


class Role:
    """cuda_toolkit on a host that has CUDA 12.9 from a runfile. cuDNN comes from an archive, and needs no package."""

    def __init__(self, top):
        self.top, self.folder = top, top / "usr/local/cuda-12.9"
        write(self.folder / "bin/nvcc")
        write(self.folder / "include/cuda.h", "#define CUDA_VERSION 12090\n")

    def _toolkits(self, recipe, archive=None):
        supply = Mock(ledger=ledger.Ledger.of("cuda_toolkit"), removes_conflicts=False)
        supply.removal.return_value = Order([])
        return toolkits.Toolkits(supply, {"repository": None, **recipe}, {"archive": archive}, act=True)

    def install(self, cudnn="ours"):
        archive = self.top / "cudnn.tar"
        with tarfile.open(archive, "w") as packed:
            for name in ("cudnn.h", "libcudnn.so.9"):
                packed.add(write(self.top / name, cudnn), name)
        wish = {"name": "cudnn", "title": "cuDNN", "version": "", "archive": cudnn, "families": []}
        return self._toolkits({"toolkits": [{"version": "12.9", "libraries": [wish]}]}, str(archive)).install()

    def remove(self):
        return self._toolkits({"named": []}).remove()


@pytest.fixture
def role(tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "FOLDER", tmp_path / "var/lib/gpulab")
    monkeypatch.setattr(toolkits, "_DEFAULT", tmp_path / "usr/local/cuda")
    monkeypatch.setattr(toolkits, "_FILES", {})
    monkeypatch.setattr(toolkits, "Sysroot", lambda: Sysroot(tmp_path))
    for program in ("must", "attempt"):  # ldconfig and update-alternatives would change this machine.
        monkeypatch.setattr(toolkits, program, Mock())
    monkeypatch.setattr(toolkits.Toolkits, "_prove", lambda _, toolkit: {"version": toolkit["version"]})
    return Role(tmp_path)


def test_our_own_cudnn_is_replaced_and_removed(role):
    role.install()
    role.install("newer")
    assert (role.folder / "lib64/libcudnn.so").read_text() == "newer"
    role.remove()
    assert list(role.folder.rglob("*cudnn*")) == []


def test_a_cudnn_that_someone_copied_over_ours_is_neither_overwritten_nor_removed(role):
    role.install()
    library = write(role.folder / "lib64/libcudnn.so.9", "their patched build")
    with pytest.raises(StackError, match="that this role did not put there"):
        role.install("newer")
    assert "someone replaced the one that this role installed" in role.remove()["notes"][0]
    assert library.read_text() == "their patched build"


def test_nor_is_one_that_came_without_its_header(role):
    library = write(role.folder / "lib64/libcudnn.so.9", "theirs")
    with pytest.raises(StackError, match=r"lib64/libcudnn\.so\.9, which this role did not put there"):
        role.install()
    assert library.read_text() == "theirs"


def test_the_default_link_goes_back_to_the_sites_toolkit(role):
    link, theirs = role.folder.with_name("cuda"), write(role.top / "opt/cuda/bin/nvcc").parents[1]
    link.symlink_to(theirs)
    role.install()
    assert link.resolve() == role.folder
    role.remove()
    assert link.resolve() == theirs


@needs_root
def test_a_toolkit_that_a_user_can_change_is_not_given_to_the_loader(role):
    os.chown(role.folder, 1, -1)
    with pytest.raises(StackError, match="belongs to the user daemon"):
        role.install()


def test_removing_the_source_builds_leaves_other_files(tmp_path):
    top = workspace.top_folder(None, str(tmp_path))
    build = top / "2.19.1-py3.12-cuda12.5-0123456789ab"
    for name in ("work/source/BUILD", "inputs/source", "build.log", "lock", "../tools/tools/micromamba-2/micromamba"):
        write(build / name)
    theirs = [write(top / "pytorch/job.json", "{}"), write(build / "my-fix.patch")]
    assert "also holds" in build_steps.remove(top, check_mode=False).get("warnings", [""])[0]
    assert sorted(path for path in top.rglob("*") if path.is_file()) == sorted(theirs)
    assert build_steps.remove(top, check_mode=False) == {"changed": False}


@needs_root
def test_root_reads_no_build_that_a_user_could_have_planted(tmp_path):
    tmp_path.chmod(0o1777)
    os.chown(write(tmp_path / "source-builds/note").parent, 1, -1)
    with pytest.raises(StackError, match="source-builds belongs to the user daemon"):
        workspace.top_folder(None, str(tmp_path))
