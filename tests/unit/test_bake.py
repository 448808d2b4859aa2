"""bake deletes only what the collection or DKMS generated, and only on hosts that it was pointed at."""

import json
import os
import subprocess

import pytest

from plugins.module_utils._base.errors import StackError
from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._envs.layout import Layout
from plugins.module_utils._image import signing_key, traces
from plugins.module_utils._system import ledger
from tests.lab import collection

DKMS = "DKMS module signing key"


@pytest.fixture
def builder(tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "FOLDER", tmp_path / "var/lib/gpulab")
    return tmp_path


def write(file, text=""):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def make_key(builder, name, key="var/lib/dkms/mok.key", certificate="var/lib/dkms/mok.pub"):
    """With the command of DKMS's own prepare_mok."""
    files = write(builder / key), write(builder / certificate)
    command = ["openssl", "req", "-new", "-x509", "-nodes", "-days", "36500", "-subj", f"/CN={name}", "-newkey"]
    command += ["rsa:2048", "-keyout", files[0], "-outform", "DER", "-out", files[1]]
    subprocess.run(command, check=True, capture_output=True)
    return files


def seal(builder, *, check_mode=False):
    return traces.remove(Sysroot(builder), Layout(builder / "root"), check_mode=check_mode)["removed"]


@pytest.mark.parametrize(
    "name", [DKMS, "Kernel modules built on this host", "ip-10-0-0-1 Secure Boot Module Signature key"]
)
def test_a_generated_key_is_listed_and_then_deleted(builder, name):
    files = make_key(builder, name)
    assert seal(builder, check_mode=True) == [*map(str, files)]
    assert all(map(os.path.exists, files))
    seal(builder)
    assert not any(map(os.path.exists, files))


@pytest.mark.parametrize("setting", ["site", "$kernelver"])
def test_a_sites_own_key_is_refused_by_name(builder, setting):
    write(
        builder / "etc/dkms/framework.conf", f'mok_signing_key="/k/{setting}.key"\nmok_certificate="/k/{setting}.der"\n'
    )
    files = make_key(builder, "Vision Lab module signing", "k/site.key", "k/site.der")
    with pytest.raises(StackError, match=f"{files[0]} was not generated on this builder"):
        seal(builder)
    assert all(map(os.path.exists, files))


def test_so_is_a_key_that_dkms_generated_earlier_and_the_site_copied_here(builder, monkeypatch):
    files = make_key(builder, DKMS)
    issued = signing_key._generated_at(str(files[1]))
    monkeypatch.setattr(signing_key, "_generated_at", lambda _: issued - 86400)  # openssl cannot backdate one.
    with pytest.raises(StackError, match="was not generated on this builder"):
        seal(builder)


def test_other_peoples_files_under_the_root_stay(builder):
    root = builder / "root"
    names = ("generations/gan/1/out.png", "cache/builds/model", "state/gan/gpus.json", "state/checkpoint", ".lock")
    theirs = [write(root / name, "[1]") for name in names]
    ours = write(root / "state/builder/benchmarks.json", json.dumps({"format": 1, "cards": []}))
    assert seal(builder) == [str(ours)]
    assert [file.read_text() for file in theirs] == ["[1]"] * len(names)
    assert not ours.parent.exists()


def test_the_copy_of_a_file_with_an_old_password_goes(builder):
    private, public = (write(ledger.FOLDER / f"edited/gpulab-nvidia.{kind}.1") for kind in ("conf", "sources"))
    private.chmod(0o600)
    public.chmod(0o644)
    assert seal(builder) == [str(private)]


def test_what_someone_put_into_our_cache_stays(builder):
    cache = builder / "root/cache"
    write(cache / ".gpulab.json", json.dumps({"format": 1, "conda": [], "pip": []}))
    ours, theirs = write(cache / "uv/CACHEDIR.TAG", ""), write(cache / "huggingface/model", "weights")
    seal(builder)
    assert (ours.exists(), theirs.read_text()) == (False, "weights")


@pytest.mark.parametrize(
    ("inventory", "options", "refused"),
    [
        ("builder,server", [], True),
        ("builder,", [], False),
        ("builder,server", ["--limit", "builder"], False),
        ("builder,server", ["-e", "gpu_host_targets=all"], False),
    ],
)
def test_several_hosts_must_be_named(tmp_path, inventory, options, refused):
    command = ["ansible-playbook", "gpulab.stack.bake", "--list-hosts", "--inventory", inventory, *options]
    run = collection.call(*command, cwd=tmp_path)
    assert ("would run on 2 hosts" in run.output, run.status != 0) == (refused, refused), run.output
