"""The messages by which frameworks and NVIDIA's libraries report failures whose causes are known."""

from __future__ import annotations

import re
from typing import Mapping

PLAN_AGAIN = "Run gpulab.stack.site, which chooses a build that suits the cards and the driver."
OLD_CUDNN_NEEDED = (
    "cuDNN 9.11 and later have no code for compute capabilities below 7.5. On such a card, remove whatever asks for a "
    "cuDNN after 9.10 from your packages, and run gpulab.stack.site."
)
OF_THE_RUNTIMES = {
    r"no kernel image|NO_BINARY_FOR_GPU|ErrorNoBinaryForGpu|invalid device function": (
        f"This build, or one of its libraries, has no code for the card. {PLAN_AGAIN}"
    ),
    r"driver on your system is too old|driver version is insufficient|INSUFFICIENT_DRIVER|UNSUPPORTED_PTX_VERSION": (
        f"The driver is too old for this build's CUDA. {PLAN_AGAIN}"
    ),
}


def explanation(known: Mapping[str, str], log: str) -> str:
    """The text of the first pattern that the log has, or an empty one."""
    return next((text for pattern, text in known.items() if re.search(pattern, log)), "")
