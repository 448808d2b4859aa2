"""gpu_host_mirrors: where each thing is downloaded from."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from urllib.parse import quote, urlsplit

from ...module_utils._base.errors import StackError
from ...module_utils._base.secret import Login, Secret, split_login
from ...module_utils._contracts.system_requests import PlannedRepository, RepositoryAddress
from . import values

SOURCES = {
    "nvidia": "https://developer.download.nvidia.com/compute/cuda/repos",
    "epel": "https://dl.fedoraproject.org/pub/epel",
    "amd_radeon": "https://repo.radeon.com",
    "amd_core": "https://stable.repo.amd.com/rocm",
    "amd_core_7": "https://repo.amd.com/rocm",
    "amd_frameworks": "https://rocm.frameworks.amd.com",
    "pytorch": "https://download.pytorch.org/whl",
}
# We hold no address for these. Without a mirror, the site's own settings for conda, pip and Docker apply.
_REGISTRIES = ("conda", "pypi", "docker_hub", "ngc")
_TUNA, _ALIYUN = "https://mirrors.tuna.tsinghua.edu.cn", "https://mirrors.aliyun.com"
PRESETS = {
    "none": {},
    "tuna": {"conda": f"{_TUNA}/anaconda/cloud", "pypi": f"{_TUNA}/pypi/web/simple", "epel": f"{_TUNA}/epel"},
    # It has no conda-forge: that copy is reported to be gone.
    "aliyun": {"pypi": f"{_ALIYUN}/pypi/simple", "nvidia": f"{_ALIYUN}/nvidia-cuda", "epel": f"{_ALIYUN}/epel"},
}
# It excludes the characters that apt's and dnf's files would take for a comment, a variable or the next word.
_ADDRESS = re.compile(
    r"""(https?://([^/\s?#\[\]]+@)?([\w.-]+|\[[\da-f:]+\])(:\d+)?|file://(?=/))(/[^\s?#$"'\\@]*)?""", re.IGNORECASE
)


@dataclass(frozen=True)
class Mirror:
    url: str = ""
    key_url: str = ""
    fingerprint: str = ""
    login: Login | None = None


class Mirrors:
    def __init__(self, given: object, preset: object = None) -> None:
        named = values.mapping(given, "gpu_host_mirrors", [*_REGISTRIES, *SOURCES])
        self._mirrors = {name: _mirror(each, f"gpu_host_mirrors.{name}") for name, each in named.items()}
        for name, url in PRESETS[values.choice(preset, "gpu_host_mirror_preset", list(PRESETS))].items():
            self._mirrors[name] = replace(self.named(name), url=self.named(name).url or url)

    def named(self, name: str) -> Mirror:
        return self._mirrors.get(name, Mirror())

    def locate(self, repository: PlannedRepository) -> RepositoryAddress:
        """Where a planned repository is. A mirror may hold the vendor's whole tree, or just this repository."""
        mirror = self.named(repository["mirror"])
        path, key_path = repository["path"], repository["key_path"]
        base = (mirror.url or SOURCES[repository["mirror"]]).removesuffix(f"/{path}")
        if base.endswith(("/x86_64", "/sbsa", "/aarch64")):
            url, key_url = base, f"{base}/{key_path.rpartition('/')[2]}"
        else:
            url, key_url = f"{base}/{path}", f"{base}/{key_path}"
        return {
            "url": url,
            "key_url": mirror.key_url or key_url,
            "fingerprint": mirror.fingerprint or repository["fingerprint"],
        }

    def addresses(self, vendors: Iterable[str] = ()) -> dict[str, Secret]:
        """The address, with its credentials, of each registry that has a mirror and of each of these vendors."""
        found = {}
        for name in (*_REGISTRIES, *vendors):
            mirror = self.named(name)
            url = mirror.url.removesuffix("/conda-forge") or SOURCES.get(name)
            if url and mirror.login:
                login = ":".join(
                    quote(each.reveal(), safe="") for each in (mirror.login.username, mirror.login.password)
                )
                url = url.replace("://", f"://{login}@", 1)
            if url:
                found[name] = Secret(url)
        return found


def _mirror(given: object, what: str) -> Mirror:
    lone = isinstance(given, str) and not given.lstrip().startswith("{")
    fields = values.mapping({"url": given} if lone else given, what, ("url", "key_url", "fingerprint"))
    url, login = _address(fields.get("url", ""), f"{what}.url")
    if what.endswith(".conda") and "/t/" in urlsplit(url).path:
        raise StackError(f"{what} holds a token, which the process list would show. Give it in the hosts' .condarc.")
    key_url, key_login = _address(fields.get("key_url", ""), f"{what}.key_url")
    if key_login:
        raise StackError(
            f"{what}.key_url cannot hold credentials. Put them in url; they are also used for a key on the same server."
        )
    fingerprint = values.fingerprint(fields["fingerprint"], f"{what}.fingerprint") if "fingerprint" in fields else ""
    return Mirror(url, key_url, fingerprint, login)


def _address(value: object, what: str) -> tuple[str, Login | None]:
    """Check an address, and split its login off."""
    text = values.text(value, what)
    try:
        parts = urlsplit(text)
        valid = parts.port != 0 and (not text or _ADDRESS.fullmatch(text))
    except ValueError:  # A port over 65535, or brackets around what is no IPv6 address.
        valid = False
    if not valid:
        raise StackError(
            f"{what} cannot be '{values.shown(text)}'. Give an http, https or file address, with spaces "
            "and other special characters percent-encoded, in a password too."
        )
    url, login = split_login(Secret(parts.geturl()))
    if login and not (login.username.reveal() + login.password.reveal()).isprintable():
        raise StackError(f"The credentials in {what} hold a line break or an invisible character. Remove it.")
    return url.rstrip("/"), login if login and (login.username or login.password) else None
