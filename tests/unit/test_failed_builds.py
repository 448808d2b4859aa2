"""What a source package's failed build tells its user."""

from types import SimpleNamespace

import pytest

from plugins.module_utils._base.errors import StackError
from plugins.module_utils._base.process import Completed
from plugins.module_utils._envs.builder import Builder


@pytest.mark.parametrize(
    ("said", "advice"),
    [
        ("error: command 'gcc' failed: No such file or directory", "add gcc and gxx to the conda packages"),
        ("unable to execute 'g++': No such file or directory", "add gcc and gxx to the conda packages"),
        ("error: command 'gcc' failed with exit status 1", "install what its build needs"),
    ],
)
def test_a_missing_compiler_is_told_from_other_failures(tmp_path, monkeypatch, said, advice):
    monkeypatch.setattr(Builder, "write", lambda *__: "")
    monkeypatch.setattr(Builder, "run", lambda *__: Completed(1, "", said))
    builder = Builder(SimpleNamespace(name="builder"), tmp_path, {}, tmp_path / "python", None, {}, 0)
    with pytest.raises(StackError, match=advice):
        builder.wheels({"fast": "fast==1.0"}, tmp_path)
