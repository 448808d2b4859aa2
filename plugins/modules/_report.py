#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _report
short_description: Private. The closing report of the playbooks
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release.
options: {}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""
