#!/usr/bin/env python3
"""A stand-in for nvidia-smi's CSV queries, answering from etc/stand-in/smi.json in the tree that it is installed in."""

import json
import sys
import time
from pathlib import Path

state = json.loads((Path(__file__).parents[2] / "etc/stand-in/smi.json").read_text())
if state.get("hang"):
    time.sleep(600)
if state.get("exit"):
    print(state["message"])
    sys.exit(state["exit"])

subject, fields = sys.argv[1].removeprefix("--query-").split("=")
for row in state[subject]:
    for field in fields.split(","):
        if field not in row:
            print(f'Field "{field}" is not a valid field to query.')
            sys.exit(2)
    print(", ".join(str(row[field]) for field in fields.split(",")))
