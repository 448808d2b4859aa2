#!/usr/bin/env python3
"""Rewrites the parts of the catalog that can be derived. Run it as: python3 tools/check.py catalog COMMAND"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

from plugins.module_utils._errors import StackError
from plugins.plugin_utils._catalog.catalog import DATA, Catalog
from plugins.plugin_utils._inputs import versions
from tools.catalog import gpus, tested


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("gpus", help="the GPU table, from a pci.ids file").add_argument("pci_ids", type=Path)
    commands.add_parser("tested", help="the preferred dependencies, from the index").add_argument("series", nargs="*")
    arguments = parser.parse_args()
    if arguments.command == "gpus":
        (DATA / "gpus.tsv").write_text(gpus.table(arguments.pci_ids.read_text(encoding="utf-8")), encoding="utf-8")
    else:
        for series in arguments.series or dict.fromkeys(map(versions.series, Catalog.load().tensorflow)):
            (DATA / "tested" / f"{series}.txt").write_text(tested.pins(series), encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except (StackError, OSError) as error:
        sys.exit(str(error))
