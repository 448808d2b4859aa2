"""Reads parts of a published wheel through range requests, so that a file of a gigabyte costs a few megabytes."""

from __future__ import annotations

import email
from zipfile import ZipFile

from packaging.requirements import Requirement
from pypi_simple import DistributionPackage
from remotezip import RemoteZip


def opened(file: DistributionPackage) -> ZipFile:
    archive: ZipFile = RemoteZip(file.url, timeout=120)
    return archive


def requirements(wheel: ZipFile) -> list[Requirement]:
    name = next(each for each in wheel.namelist() if each.endswith(".dist-info/METADATA") and each.count("/") == 1)
    return [*map(Requirement, email.message_from_bytes(wheel.read(name)).get_all("Requires-Dist", []))]
