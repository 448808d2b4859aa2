"""Creates and destroys the hosts of a Molecule scenario: python -m tests.lab create|destroy SCENARIO FOLDER"""

import json
import sys
from pathlib import Path

from .containers import Host
from .hardware import ASPEED_BMC, HDMI_AUDIO, RTX_3090, V100


def workstation(hardware):
    hardware.plug("0000:01:00.0", RTX_3090).plug("0000:01:00.1", HDMI_AUDIO).plug("0000:4b:00.0", RTX_3090)
    hardware.load_nvidia_driver("580.82.07", "open")


def old_server(hardware):
    hardware.plug("0000:03:00.0", ASPEED_BMC).plug("0000:af:00.0", V100)
    hardware.load_nvidia_driver("535.183.01", "proprietary")


SCENARIOS = {
    "default": {"gpulab-home": (13, None)},
    "fleet": {"gpulab-cpu": (12, None), "gpulab-rtx": (13, workstation), "gpulab-v100": (12, old_server)},
}


def main(action, scenario, folder):
    connections = {}
    for name, (debian, hardware) in SCENARIOS[scenario].items():
        if action == "create":
            connections[name] = Host(name, folder).start(debian, hardware=hardware).connection()
        else:
            Host(name, folder).remove()
    Path(folder, "hosts.json").write_text(json.dumps({"all": {"hosts": connections}}))


if __name__ == "__main__":
    main(*sys.argv[1:])
