"""The SHA-256 of each tool that we bootstrap from. Change them together with the versions."""

from __future__ import annotations

# Of the conda package and of the manylinux2014 wheel; the versions are in module_utils/_envs/tools.py.
HOST_TOOLS = {
    ("micromamba", "x86_64"): "8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd",
    ("micromamba", "aarch64"): "e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f",
    ("uv", "x86_64"): "58264a947daa2a6da71cd7d63542c0cb3369e70aec905fa13d936d7c67c93b28",
    ("uv", "aarch64"): "90cdd39dec3db716a6cfcc3b90747c380c47ec5b5996f3c68df472f58ec34e77",
}

# The conda client that fetches micromamba. 0.25.0 is its last release for Python 3.8.
RATTLER_VERSION = "0.25.0"
RATTLER_WHEELS = (
    "b642304155f492c7dd3eb772df5e8e97942bff445ab8e343dc7a173e3efbfcf1",  # glibc, x86_64
    "4520a66fa8d27d07e544275f76a3eef04e58ba83c37e505f6c2a5511837480ff",  # glibc, aarch64
    "58dfdfb6d9613979f66f261dc9081afc7e141c90f0f963bf7e2240cfe54727b2",  # musl, x86_64
    "a8cf0da4bbfcafcf4c073eea8b9dd19592ff0e9917f34ed88aa8099f213cf31f",  # musl, aarch64
    "473cc070b0e66d6940c43859657ce244636671b1980fa8fe15224139d4f6a8b9",  # macOS, universal
    "38c3d3c235c530589fdfbe114a5d00637591cfc42843329a3373976b6f358ccc",  # macOS, x86_64
)
