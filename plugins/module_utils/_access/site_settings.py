"""The site's settings for pip, uv and git, split into the credentials and what package code may see."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Iterator, Mapping
from urllib.parse import urlsplit

from .._base.process import run
from .._base.secret import Login, Secret
from .._base.text import holds_credentials
from . import indexes
from .keys import Keys, Place
from .route import Route

# The variables that say where packages come from, or how they are chosen and built. Any other may hold anything.
_HANDED_ON = re.compile(
    r"(UV|PIP)_((DEFAULT_|EXTRA_|NO_)?INDEX(_URL|_STRATEGY)?|FIND_LINKS|(INSECURE|TRUSTED)_HOST|CERT|OFFLINE"
    r"|(BUILD_)?CONSTRAINTS?|OVERRIDE|EXCLUDE(_NEWER)?|PRE(RELEASE)?|RESOLUTION|FORK_STRATEGY|TORCH_BACKEND"
    r"|(NO|ONLY|PREFER)_(BINARY|BUILD|BUILD_ISOLATION|SOURCES)(_PACKAGE)?|USE_(PEP517|FEATURE|DEPRECATED)"
    r"|CONFIG_SETTINGS|IGNORE_REQUIRES_PYTHON|UPLOADED_PRIOR_TO|(\w+_)?(TIMEOUT|RETRIES)|CONCURRENT_[A-Z]+|GIT_LFS"
    r"|NATIVE_TLS|SYSTEM_CERTS|PREVIEW(_FEATURES)?|NO_(CONFIG|WRAP|GITHUB_FAST_PATH)|PYTHON_DOWNLOADS|SKIP_\w+_CHECK)"
    r"|SSL_CERT_(FILE|DIR)|\w+_CA_BUNDLE"
)
_STRING = r"""(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
_VALUE = rf"(?:{_STRING}|\[(?:{_STRING}|[^]\"'])*\])"
# With these uv would look for credentials itself, or go past the gateway.
_FOR_THE_GATEWAY = re.compile(rf"(?<![\w-])(authenticate|keyring-provider|(?:https?|no)-proxy)\s*=\s*({_VALUE})")


@dataclass(frozen=True)
class SiteSettings:
    variables: dict[str, str]
    uv_files: dict[str, str]  # The content of the "user" and the "system" uv.toml.
    keys: Keys
    route: Route
    private_files: list[Path]  # Those that were read and may hold credentials.

    @classmethod
    def read(cls, environ: Mapping[str, str], requirements: Iterable[str]) -> SiteSettings:
        """Read the settings that uv would find with these variables, and take the credentials out of them."""
        home = Path(environ.get("HOME") or Path.home())
        netrc, store = Path(environ.get("NETRC") or home / ".netrc"), _uv_store(environ, home)
        client = environ.get("SSL_CLIENT_CERT") or environ.get("PIP_CLIENT_CERT", "")
        keys = Keys(netrc=_netrc(_text(netrc)), client_certificate=client)
        files = _uv_files(environ, home)
        texts = {level: _without_comments(_text(file)) for level, file in files.items()}
        own = {key: value for text in texts.values() for key, value in _FOR_THE_GATEWAY.findall(text)}
        pips = {f"PIP_{key.upper().replace('-', '_')}": value for key, value in indexes.pip_settings(environ).items()}
        given = {**pips, **_indexes_for_pip(texts.values(), environ), **environ, **indexes.for_pip(environ)}
        _add_stored(keys, _text(store))
        variables = {name: keys.take_from(value) for name, value in given.items() if _HANDED_ON.fullmatch(name)}
        public = {level: keys.take_from(_without_gateways_part(text)) for level, text in texts.items()}
        wanted = "\n".join(requirements)
        keys.take_from(wanted)
        _ask_git(keys, environ, wanted)
        _add_named(keys, environ, [variables.get(key, "") for key in ("UV_INDEX", "UV_DEFAULT_INDEX")], public.values())
        for each in keys.sources:  # uv sends this token there by itself.
            if each.origin == ("https", "huggingface.co", 443) and environ.get("HF_TOKEN"):
                keys.headers.setdefault(each, Secret(f"Bearer {environ['HF_TOKEN']}"))
        if "subprocess" in environ.get("UV_KEYRING_PROVIDER", own.get("keyring-provider", "")):
            _ask_keyring(keys, environ, "\n".join([*given.values(), *texts.values()]))
        proxies = {key.replace("-", "_"): ",".join(_strings(value)) for key, value in own.items()}
        insecure = [each for text in texts.values() for each in _values("(?:allow-insecure|trusted)-host", text)]
        route = Route.of({**environ, **{key: value for key, value in proxies.items() if "proxy" in key}}, insecure)
        others = [*files.values(), *indexes.pip_files(environ), Path("/etc/environment")]
        private = [netrc, store, *map(Path, filter(None, [client])), *filter(_holds_credentials, others)]
        return cls(variables, public, keys, route, private)


def always_built(environ: Mapping[str, str]) -> list[str]:
    """The projects that uv's settings list under no-binary. uv builds these even when it is given --no-build."""
    files = _uv_files(environ, Path(environ.get("HOME") or os.path.expanduser("~"))).values()
    named = (each for file in files for each in _values("no-binary(?:-package)?", _without_comments(_text(file))))
    return [each for each in named if not each.startswith(":")]  # :all: does give way.


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def _holds_credentials(file: Path) -> bool:
    return holds_credentials(_text(file))


def _netrc(text: str) -> dict[str, Login]:
    """Parse a .netrc. Python's own reader knows no quoted words before 3.11, and its errors quote the file."""
    text = re.sub(r"(?ms)^\s*macdef\s.*?(\n\n|\Z)", "", re.sub(r"(?m)^\s*#.*", "", text))
    words = iter(re.findall(r'"(?:[^"\\]|\\.)*"(?!\S)|\S+', text))
    entries: dict[str, dict[str, str]] = {}
    entry: dict[str, str] = {}
    for word in words:
        if word in ("machine", "default"):
            entry = {}
            entries.setdefault("" if word == "default" else next(words, "").strip('"').lower(), entry)
        elif word in ("login", "user", "password", "account"):
            value = next(words, "")
            entry[word] = re.sub(r"\\(.)", r"\1", value[1:-1]) if re.fullmatch('".*"', value) else value
    return {
        host: Login(Secret(each.get("login", each.get("user", ""))), Secret(each.get("password", "")))
        for host, each in entries.items()
    }


def _uv_files(environ: Mapping[str, str], home: Path) -> dict[str, Path]:
    """uv's configuration files by level. A later one overrides an earlier one."""
    if environ.get("UV_CONFIG_FILE"):
        return {"user": Path(environ["UV_CONFIG_FILE"])}
    folders = [*(environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
    system = [Path(each, "uv/uv.toml") for each in folders]
    user = Path(environ.get("XDG_CONFIG_HOME") or home / ".config", "uv/uv.toml")
    found = {"system": next(filter(os.path.isfile, system), system[-1]), "user": user}
    return {} if environ.get("UV_NO_CONFIG", "").lower() in ("1", "true", "yes", "on") else found


def _uv_store(environ: Mapping[str, str], home: Path) -> Path:
    """Where `uv auth login` writes."""
    usual = Path(environ.get("XDG_DATA_HOME") or home / ".local/share", "uv/credentials")
    return Path(environ.get("UV_CREDENTIALS_DIR") or usual, "credentials.toml")


def _without_comments(toml: str) -> str:
    return re.sub(rf"({_STRING})|#.*", r"\1", toml)


def _without_gateways_part(toml: str) -> str:
    return re.sub(r"(?<=[{,])\s*\0\s*,|,?[ \t]*\0", "", _FOR_THE_GATEWAY.sub("\0", toml))


def _strings(toml: str) -> Iterator[str]:
    """The strings in a piece of TOML. Hosts' Pythons have no TOML reader before 3.11."""
    for each in re.findall(_STRING, toml):
        with contextlib.suppress(ValueError):
            yield each[1:-1] if each[0] == "'" else json.loads(each)


def _values(key: str, toml: str) -> list[str]:
    found = re.findall(rf"""(?<![\w-]){key}["']?\s*=\s*({_VALUE})""", toml)
    return [each for value in found for each in _strings(value)]


def _tables(toml: str) -> list[str]:
    """The text of each table, also of those that are written inline."""
    return re.findall(rf"(?:{_STRING}|(?!^\s*\[)[^{{}}])+", toml, re.MULTILINE)


def _indexes_for_pip(files: Iterable[str], environ: Mapping[str, str]) -> dict[str, str]:
    """Translate the indexes in uv's settings for pip, which fetches source packages and their build needs."""
    main, extra, links = [], [], []
    for table in (each for text in files for each in _tables(text)):
        main += _values("index-url", table)
        extra += _values("extra-index-url", table)
        links += _values("find-links", table)
        if re.search(r"default\s*=\s*true", table):
            main += _values("url", table)
        elif not re.search(r"explicit\s*=\s*true", table):
            (links if _values("format", table) == ["flat"] else extra).extend(_values("url", table))
    for variable, into in (("UV_DEFAULT_INDEX", main), ("UV_INDEX", extra)):
        into += [re.sub(r"^[\w.-]+=", "", each) for each in environ.get(variable, "").split()]
    named = {
        "UV_INDEX_URL": "".join(main[-1:]),
        "UV_EXTRA_INDEX_URL": " ".join(extra),
        "UV_FIND_LINKS": ",".join(links),
    }
    return indexes.for_pip({name: value for name, value in named.items() if value})


def _add_stored(keys: Keys, store: str) -> None:
    for table in _tables(store):
        service, user, password, token = (
            "".join(_values(k, table)) for k in ("service", "username", "password", "token")
        )
        if service and token:
            keys.headers[Place.at(service)] = Secret(f"Bearer {token}")
        elif service:
            keys.add_login(service, Login(Secret(user), Secret(password)))


def _add_named(keys: Keys, environ: Mapping[str, str], variables: list[str], files: Iterable[str]) -> None:
    """Add the logins of named indexes, which are in UV_INDEX_NAME_USERNAME and UV_INDEX_NAME_PASSWORD."""
    named = re.findall(r"(?<!\S)([\w.-]+)=(https?://\S+)", " ".join(variables))
    for table in (each for text in files for each in _tables(text)):
        named += zip(_values("name", table), _values("url", table))
    for name, url in named:
        variable = f"UV_INDEX_{re.sub('[^A-Z0-9]', '_', name.upper())}"
        login = Login(*(Secret(environ.get(f"{variable}_{part}", "")) for part in ("USERNAME", "PASSWORD")))
        if login.username or login.password:
            keys.add_login(url, login)


def _ask_keyring(keys: Keys, environ: Mapping[str, str], settings: str) -> None:
    """Ask the program keyring for each address that has a user name and no password, as uv does."""
    program = shutil.which("keyring", path=environ.get("PATH"))
    for scheme, user, rest in set(re.findall(r"""(https?://)([^\s/:@]+)@([^\s"',]+)""", settings)) if program else ():
        for service in (scheme + rest, urlsplit(scheme + rest).netloc):
            done = run([str(program), "get", service, user], timeout=120, env=environ)
            if done.ok:
                keys.add_login(scheme + rest, Login(Secret(user), Secret(done.stdout.rstrip("\n"))))
                break


def _ask_git(keys: Keys, environ: Mapping[str, str], requirements: str) -> None:
    """Ask git's credential helpers for each repository that has no login yet. Nobody is prompted."""
    quiet = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "false", "GCM_INTERACTIVE": "never"}
    ask = 'printf "url=%s\\n\\n" "$0" | git credential fill'
    for url in sorted(set(re.findall(r"git\+(https?://[^\s/@]+/[^\s@#;]+)", requirements))):
        with contextlib.suppress(ValueError):  # The tools will refuse the address too, and say why.
            if keys.header(Place.at(url)) is None:
                done = run(["/bin/sh", "-c", ask, url], timeout=60, env={**environ, **quiet}, cwd=Path("/"))
                answer = dict(re.findall(r"(?m)^(username|password)=(.*)", done.stdout))
                if done.ok and len(answer) == 2:
                    keys.add_login(url, Login(Secret(answer["username"]), Secret(answer["password"])))
