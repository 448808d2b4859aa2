#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _detect
short_description: Private. Detects the host with its settings
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release.
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""
