#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _check_settings
short_description: Private. A check for mistyped variables
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release.
options:
  whole_stack: {description: Check the settings of every role that a plan covers., type: bool}
  role: {description: "The framework's role that runs, or V(site).", type: str, default: site}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""
