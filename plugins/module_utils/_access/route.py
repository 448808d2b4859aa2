"""The way to a server: through the site's proxy, and with the certificates that the site trusts."""

from __future__ import annotations

import contextlib
import http.client
import ipaddress
import os
import select
import socket
import ssl
import struct
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Mapping
from urllib.parse import urlsplit

from .._base.secret import Login, Secret, split_login
from .keys import Origin

SILENCE_SECONDS = 600
CHUNK_BYTES = 1 << 16
_SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")


def system_bundle() -> str | None:
    """The file of certificates that this machine trusts. A Python from conda or uv may default to another."""
    return next(filter(os.path.isfile, _SYSTEM_BUNDLES), None) or ssl.get_default_verify_paths().cafile


@dataclass(frozen=True)
class Proxy:
    url: str
    login: Login | None

    @property
    def is_socks(self) -> bool:
        return self.url.startswith("socks")

    @property
    def headers(self) -> dict[str, str]:
        return {"Proxy-Authorization": self.login.header.reveal()} if self.login else {}


@dataclass(frozen=True)
class Route:
    proxies: dict[str, Secret]  # By variable, in lower case.
    no_proxy: str
    bundles: list[str]  # The files of trusted certificates.
    certificate_folder: str
    insecure_hosts: list[str]

    @classmethod
    def of(cls, environ: Mapping[str, str], insecure_hosts: Iterable[str] = ()) -> Route:
        lower = {name.lower(): value for name, value in sorted(environ.items()) if value}
        named = [environ.get(name) for name in ("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")]
        bundles = filter(None, (*named, ssl.get_default_verify_paths().cafile, *_SYSTEM_BUNDLES))
        return cls(
            {name: Secret(lower[name]) for name in ("http_proxy", "https_proxy", "all_proxy") if name in lower},
            lower.get("no_proxy", ""),
            list(dict.fromkeys(os.path.realpath(each) for each in bundles if os.path.isfile(each))),
            environ.get("SSL_CERT_DIR", ""),
            [*insecure_hosts, *environ.get("UV_INSECURE_HOST", "").split()],
        )

    @property
    def has_credentials(self) -> bool:
        return any("@" in each.reveal() for each in self.proxies.values())

    def trusted(self) -> bytes:
        return b"\n".join(Path(each).read_bytes() for each in self.bundles)

    def tls(self, client_certificate: str = "", *, verify: bool = True) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        for each in self.bundles if verify else ():
            with contextlib.suppress(ssl.SSLError):
                context.load_verify_locations(each, self.certificate_folder or None)
        if not verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        if client_certificate:
            context.load_cert_chain(client_certificate)
        return context

    def is_insecure(self, origin: Origin) -> bool:
        """Whether the site has turned the check of this server's certificate off."""
        names = {each.rpartition("://")[2].rstrip("/") for each in self.insecure_hosts}
        return bool(names & {"*", origin.host, f"{origin.host}:{origin.port}"})

    def proxy(self, origin: Origin) -> Proxy | None:
        url = self.proxies.get(f"{origin.scheme}_proxy") or self.proxies.get("all_proxy")
        if not url or any(_covers(each, origin) for each in self.no_proxy.replace(",", " ").split()):
            return None
        return Proxy(*split_login(url if "://" in url.reveal() else Secret(f"http://{url.reveal()}")))

    def connect(self, origin: Origin) -> socket.socket:
        """A connection to the server. For plain HTTP through a web proxy, it is one to that proxy."""
        proxy = self.proxy(origin)
        if proxy is None:
            return socket.create_connection((origin.host, origin.port), SILENCE_SECONDS)
        parts = urlsplit(proxy.url)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme, 1080)
        line = socket.create_connection((parts.hostname, port), SILENCE_SECONDS)
        if parts.scheme == "https":
            line = self.tls().wrap_socket(line, server_hostname=parts.hostname)
        if proxy.is_socks:
            _socks5(line, proxy.login, origin)
        elif origin.scheme == "https":
            _tunnel(line, proxy, origin)
            return _as_plain_socket(line) if isinstance(line, ssl.SSLSocket) else line
        return line


def authority(origin: Origin) -> str:
    return f"[{origin.host}]:{origin.port}" if ":" in origin.host else f"{origin.host}:{origin.port}"


def relay(one: socket.socket, other: socket.socket) -> None:
    """Pass bytes both ways until one side closes."""
    with one, other, contextlib.suppress(OSError):
        while ready := select.select([one, other], [], [], SILENCE_SECONDS)[0]:
            for source in ready:
                data, sink = source.recv(CHUNK_BYTES), other if source is one else one
                if not data:
                    # Closing at once could reset the connection before its last bytes are read.
                    sink.shutdown(socket.SHUT_WR)
                    while sink.recv(CHUNK_BYTES):
                        pass
                    return
                sink.sendall(data)


def _covers(entry: str, origin: Origin) -> bool:
    """Whether an entry of no_proxy names the server: by its domain, its address or its network."""
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(origin.host) in ipaddress.ip_network(entry, strict=False)
    domain = "." + entry.lower().lstrip("*.")
    return entry == "*" or any(f".{each}".endswith(domain) for each in (origin.host, authority(origin)))


def _as_plain_socket(secured: ssl.SSLSocket) -> socket.socket:
    """Wrap a TLS connection in a plain socket, because Python cannot start TLS on a socket that has it."""
    near, far = socket.socketpair()
    near.settimeout(SILENCE_SECONDS)
    threading.Thread(target=relay, args=(far, secured), daemon=True).start()
    return near


def _tunnel(line: socket.socket, proxy: Proxy, origin: Origin) -> None:
    headers = "".join(f"{name}: {value}\r\n" for name, value in {"Host": authority(origin), **proxy.headers}.items())
    line.sendall(f"CONNECT {authority(origin)} HTTP/1.1\r\n{headers}\r\n".encode())
    with contextlib.closing(http.client.HTTPResponse(line, method="CONNECT")) as answer:
        answer.begin()
        if answer.status != http.client.OK:
            raise OSError(f"the proxy {proxy.url} answered {answer.status} {answer.reason}")


def _socks5(line: socket.socket, login: Login | None, origin: Origin) -> None:
    """Ask a SOCKS proxy for a connection, as in RFC 1928, and RFC 1929 for the password."""

    def counted(text: str) -> bytes:
        return bytes([len(text.encode())]) + text.encode()

    with line.makefile("rb") as answers:
        line.sendall(b"\5\2\0\2" if login else b"\5\1\0")
        agreed = answers.read(2)[1:]
        if login and agreed == b"\2":
            line.sendall(b"\1" + counted(login.username.reveal()) + counted(login.password.reveal()))
            agreed = answers.read(2)[1:]
        if agreed != b"\0":
            raise OSError("the SOCKS proxy refused the login")
        line.sendall(b"\5\1\0\3" + counted(origin.host) + struct.pack("!H", origin.port))
        head = answers.read(5)
        if len(head) < 5 or head[1]:
            raise OSError("the SOCKS proxy refused the connection")
        answers.read({1: 3, 4: 15}.get(head[3], head[4]) + 2)  # The rest of the proxy's own address and port.
