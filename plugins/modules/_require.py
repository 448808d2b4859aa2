#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _require
short_description: Private. Fails a host that has a problem
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release.
options:
  problem: {description: The message. An empty one lets the host go on., type: str, required: true}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""
