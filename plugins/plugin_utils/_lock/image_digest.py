"""Asks a registry for the digest that an image's tag has now. The controller needs no Docker for it."""

from __future__ import annotations

import contextlib
import hashlib
import http.client
import json
import re
import urllib.error
from collections.abc import Mapping
from urllib.parse import urlencode, urlsplit

from ansible.module_utils import urls

from ...module_utils._base.errors import StackError
from ...module_utils._base.secret import Login, Secret, split_login
from ...module_utils._envs.container import pulling

_REGISTRIES = {"docker_hub": "https://registry-1.docker.io", "ngc": f"https://{pulling.NGC}"}
_KINDS = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)
_SECONDS = 60


def digest(reference: str, mirrors: Mapping[str, Secret]) -> str:
    name, path = pulling.source(reference)
    host, __, rest = reference.partition("/")
    mirror, login = split_login(mirrors.get(name, Secret()))
    place = urlsplit(f"{mirror or _REGISTRIES[name]}/{path}" if name else f"https://{host}/{rest}")
    repository, __, tag = place.path.rpartition(":")
    url = f"{place.scheme}://{place.netloc.rpartition('@')[2]}/v2{repository}/manifests/{tag}"
    try:
        manifest = _manifest(url, login)
        if "schemaVersion" not in _document(manifest):
            raise ValueError("its answer is not an image manifest")
    except (OSError, ValueError, KeyError, http.client.HTTPException, urls.ConnectionError) as error:
        raise StackError(
            f"The controller cannot look {reference} up at {url}: {error}. Check its network and gpu_host_mirrors."
        ) from None
    return f"sha256:{hashlib.sha256(manifest).hexdigest()}"


def _manifest(url: str, login: Login | None) -> bytes:
    headers = {"Accept": ", ".join(_KINDS)}
    try:
        return _get(url, headers, login)
    except urllib.error.HTTPError as error:
        challenge = error.headers.get("WWW-Authenticate", "")
        if error.code != http.client.UNAUTHORIZED or not challenge.startswith("Bearer "):
            raise
    # Public registries want a token too, and give one to anybody.
    asked = dict(re.findall(r'(\w+)="([^"]*)"', challenge))
    realm = asked.pop("realm")
    answer = _document(_get(f"{realm}{'&' if '?' in realm else '?'}{urlencode(asked)}", {}, login))
    return _get(url, {**headers, "Authorization": f"Bearer {answer.get('token') or answer['access_token']}"}, None)


def _document(content: bytes) -> dict[str, object]:
    """Parse a registry's answer. A proxy's sign-in page comes with the status 200 too, and is an error here."""
    with contextlib.suppress(ValueError):
        if isinstance(found := json.loads(content), dict):
            return found
    raise ValueError("the server there is not a container registry")


def _get(url: str, headers: dict[str, str], login: Login | None) -> bytes:
    options = {"timeout": _SECONDS, "unredirected_headers": ["Authorization"]}
    if login:
        headers = {**headers, "Authorization": login.header.reveal()}
    # An entry in .netrc would take the place of our own header.
    with urls.open_url(url, headers=headers, use_netrc="Authorization" not in headers, **options) as answer:
        return bytes(answer.read())
