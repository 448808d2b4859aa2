"""Downloads one file from a vendor's server or its mirror, through the controller's proxy and certificates."""

from __future__ import annotations

import http.client
import shutil
import time
import urllib.error
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from ansible.module_utils import urls

from ...module_utils._base import delivery, progress, stored
from ...module_utils._base.errors import StackError
from .._formats.mirrors import Mirror

PAUSES = (1, 4, 15)
_SILENCE_SECONDS = 120
_TEMPORARY = (408, 429, 500, 502, 503, 504)
_ABSENT = (403, 404)  # Object stores answer 403 for a file that they do not have.


@dataclass(frozen=True)
class Download:
    url: str
    mirror: Mirror
    checksum: str = ""  # `algorithm:digest`
    optional: bool = False

    def to(self, place: Path) -> bool:
        """Download it, and try again after temporary faults. False if it is optional and the server lacks it."""
        for pause in (0, *PAUSES):
            time.sleep(pause)
            try:
                self._once(place)
            except urllib.error.HTTPError as error:
                if self.optional and error.code in _ABSENT:
                    return False
                problem = str(error)
                if error.code not in _TEMPORARY:
                    break
            except (OSError, http.client.HTTPException, urls.ConnectionError) as error:
                if self.optional and isinstance(getattr(error, "reason", None), FileNotFoundError):
                    return False
                problem = str(error)
            else:
                return True
        raise StackError(
            f"The controller cannot download {self.url}: {problem}. Check its network, proxy variables and free "
            "space, and gpu_host_mirrors."
        )

    def _once(self, place: Path) -> None:
        login = self.mirror.login if urlsplit(self.url)[:2] == urlsplit(self.mirror.url)[:2] else None
        headers = {"Authorization": login.header.reveal()} if login else {}
        options = {"timeout": _SILENCE_SECONDS, "decompress": False, "unredirected_headers": ["Authorization"]}
        with stored.replacing(place) as draft:
            with (
                urls.open_url(self.url, headers=headers, use_netrc=not login, **options) as answer,
                draft.open("wb") as stream,
            ):
                total = int(answer.headers.get("Content-Length", 0))
                with progress.step(f"downloading {place.name}", lambda: progress.Amount(draft.stat().st_size, total)):
                    shutil.copyfileobj(answer, stream, delivery.CHUNK_BYTES)
                if stream.tell() < total:
                    raise OSError("the transfer broke off")
            algorithm, __, expected = self.checksum.partition(":")
            if expected and delivery.digest(draft, algorithm) != expected:
                raise OSError("its checksum differs from the one in the repository's signed index")
