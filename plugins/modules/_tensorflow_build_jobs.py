#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _tensorflow_build_jobs
short_description: Private. Finds the TensorFlow builds that a play's hosts lack, on the controller
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release.
options: {}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""
