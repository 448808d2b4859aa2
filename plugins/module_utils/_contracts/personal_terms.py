"""What a generation tells its own programs for personal environments, and what these store."""

from __future__ import annotations

from typing import TypedDict


class PersonalTerms(TypedDict):
    """What a personal environment must keep as the shared one has it. Project names are normalised."""

    name: str  # Of the shared environment.
    link: str  # Its path, which follows every switch.
    link_stem: str  # How the links start by which pruning knows the generation's virtual environments.
    title: str  # Its framework and release, or an empty text if it has none.
    modules: list[str]  # The framework's.
    framework: dict[str, str]  # The framework's names as a distribution, and its installed parts, with their versions.
    libraries: dict[str, str]  # The wheels of GPU libraries, with their versions.
    limits: list[str]  # The constraints on other packages that keep the framework working. `NAME<0` rules one out.


class PersonalRecord(TypedDict):
    """The owner's choices for a personal environment. Each of its builds has a copy, which is written last."""

    environment: str  # The shared environment's link.
    kernel: bool
    allowed: list[str]  # The projects whose limits the owner has lifted.
    previous: str  # The number of the build that this one replaced. Empty for the first.
