#!/usr/bin/env python3
"""Rewrites the generated parts of the manual and of the roles. Run it as: python3 tools/check.py docs"""

from __future__ import annotations

import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

from plugins.module_utils._base.errors import StackError
from plugins.plugin_utils._settings.playbooks import Playbooks
from tools.bootstrap import CHECKOUT
from tools.docs import knowledge, markdown, reference, role_files


def stale_pages() -> dict[Path, str]:
    """Each with the text that it should have."""
    docs = CHECKOUT / "docs" / "reference"
    of_settings = {CHECKOUT / "roles" / role.prefix / "README.md": role for role in role_files.ROLES}
    of_settings[docs / "playbooks.md"] = Playbooks
    parts = {
        **{page: reference.variables(group, page) for page, group in of_settings.items()},
        docs / "modules.md": reference.modules(docs / "modules.md"),
        docs / "findings.md": knowledge.findings(),
        docs / "refusals.md": knowledge.refusals(),
        docs / "nvidia.md": knowledge.nvidia_systems(),
        docs / "amd.md": knowledge.rocm_systems(),
    }
    pages = {page: markdown.filled(page, text) for page, text in parts.items()} | role_files.texts()
    return {page: text for page, text in pages.items() if text != page.read_text(encoding="utf-8")}


def main() -> None:
    for page, text in stale_pages().items():
        page.write_text(text, encoding="utf-8")
        print(f"Rewrote {page.relative_to(CHECKOUT)}")


if __name__ == "__main__":
    try:
        main()
    except (StackError, OSError) as error:
        sys.exit(str(error))
