"""How the tools are told where packages come from, and how their answers are read."""

import ssl
from types import SimpleNamespace

import pytest

from plugins.module_utils._access import indexes, route
from plugins.module_utils._base.errors import StackError
from plugins.module_utils._base.text import redact
from plugins.module_utils._envs import pylock
from plugins.module_utils._envs.builder import pip_certificates


def test_uv_gets_pips_settings(tmp_path):
    config = tmp_path / "pip.conf"
    config.write_bytes(
        "[global]\r\nindex_url = https://a/simple\r\ntimeout = 60.0\r\nfind-links = /no/such/folder\r\n"
        "[install]\r\nextra-index-url =\r\n  https://b/%20\r\n  https://c\r\n".encode("utf-8-sig")
    )
    env = indexes.uv_environment({"PIP_CONFIG_FILE": str(config), "PIP_CERT": "/ca.pem"})
    assert (env["UV_INDEX_URL"], env["UV_EXTRA_INDEX_URL"]) == ("https://a/simple", "https://b/%20 https://c")
    assert (env["UV_HTTP_TIMEOUT"], env["SSL_CERT_FILE"], env.get("UV_FIND_LINKS")) == ("60", "/ca.pem", None)


def test_pip_trusts_the_systems_certificates_and_not_those_of_a_conda_python(tmp_path, monkeypatch):
    system = tmp_path / "system.crt"
    monkeypatch.setattr(route, "_SYSTEM_BUNDLES", (str(tmp_path / "other.crt"), str(system)))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: SimpleNamespace(cafile="/conda/ssl/cert.pem"))
    assert pip_certificates({}) == {"PIP_CERT": "/conda/ssl/cert.pem"}
    system.touch()
    assert pip_certificates({}) == {"PIP_CERT": str(system)}
    assert pip_certificates({"SSL_CERT_FILE": "/site.pem"}) == {"PIP_CERT": "/site.pem"}


def test_uvs_own_settings_win():
    assert (
        indexes.uv_environment({"PIP_INDEX_URL": "https://a", "UV_INDEX_URL": "https://b"})["UV_INDEX_URL"]
        == "https://b"
    )


def test_a_broken_pip_conf_is_named_but_not_quoted(tmp_path):
    (tmp_path / "pip.conf").write_text("index-url = https://me:secret@host\n")
    with pytest.raises(StackError, match="is not a valid pip configuration") as caught:
        indexes.uv_environment({"PIP_CONFIG_FILE": str(tmp_path / "pip.conf")})
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("condarc", "expected"),
    [
        ({}, "conda-forge"),
        ({"channel_alias": "https://m/"}, "https://m/conda-forge"),
        (
            {"channel_alias": "https://m", "custom_channels": {"conda-forge": "https://n/cloud"}},
            "https://n/cloud/conda-forge",
        ),
        ({"mirrored_channels": {"conda-forge": ["https://o/cf"]}}, "https://o/cf"),
    ],
)
def test_conda_mirrors(condarc, expected):
    assert indexes.channel_location("conda-forge", condarc) == expected


def test_redaction():
    assert (
        redact("at https://me:p@ss@host/a and https://h/t/ab-0123456789abcdef/c")
        == "at https://****@host/a and https://h/t/****/c"
    )


def test_reads_each_kind_of_pylock_entry():
    text = """lock-version = "1.0"

[[packages]]
name = "many"
version = "1.0"
sdist = { url = "https://h/many.tar.gz", size = 999, hashes = { sha256 = "cc" } }
wheels = [
    { url = "https://h/many-1.whl", size = 10, hashes = { sha256 = "bb" } },
    { url = "https://h/many-2.whl", size = 12, hashes = { sha256 = "aa" } },
]

[[packages]]
name = "old"
version = "1.1"
sdist = { url = "https://h/old.tar.gz", size = 5, hashes = { sha256 = "dd" } }

[[packages]]
name = "git"
version = "2"
vcs = { type = "git", url = "https://h/r.git", requested-revision = "main", commit-id = "abc", subdirectory = "py" }

[[packages]]
name = "own"
version = "3"
archive = { url = "https://h/own-3-py3-none-any.whl", hashes = { sha256 = "ee" } }
"""
    assert [tuple(each.values()) for each in pylock.parse(text)] == [
        ("many", "1.0", ["aa", "bb"], 12, False, None),
        ("old", "1.1", ["dd"], 5, True, None),
        ("git", "2", [], 0, True, "git+https://h/r.git@abc#subdirectory=py"),
        ("own", "3", ["ee"], 0, False, "https://h/own-3-py3-none-any.whl"),
    ]


def test_a_source_build_reaches_an_index_without_tls_and_still_checks_the_others():
    urls = "http://bob:p%40ss@plain.example:8080/simple https://safe.example/simple"
    assert indexes.for_pip({"UV_EXTRA_INDEX_URL": urls}) == {
        "PIP_EXTRA_INDEX_URL": urls,
        "PIP_TRUSTED_HOST": "plain.example:8080",
    }
