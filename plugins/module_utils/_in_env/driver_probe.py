"""Asks the CUDA driver for its devices, as a job would, and prints the answer as JSON.

Run as a script by an environment's Python, from 3.6 on.
"""

import ctypes
import glob
import json
import os
import sys


class DriverError(Exception):
    pass


def closed_nodes() -> "list[str]":
    nodes = ["/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/dxg", *sorted(glob.glob("/dev/nvidia[0-9]*"))]
    return [node for node in nodes if os.path.exists(node) and not os.access(node, os.R_OK | os.W_OK)]


def pci_id(address: str) -> str:
    try:
        with open(f"/sys/bus/pci/devices/{address}/device", encoding="ascii") as file:
            return "10de:" + file.read().strip()[2:]
    except OSError:  # WSL2 shows no NVIDIA device on the bus.
        return ""


def devices() -> "list[dict[str, object]]":
    cuda = ctypes.CDLL("libcuda.so.1")

    def call(function: str, *arguments: object) -> None:
        status = getattr(cuda, function)(*arguments)
        if status:
            name = ctypes.c_char_p()
            cuda.cuGetErrorName(status, ctypes.byref(name))
            raise DriverError(f"{function} returned {status} ({(name.value or b'unknown').decode()})", status)

    call("cuInit", 0)
    count = ctypes.c_int()
    call("cuDeviceGetCount", ctypes.byref(count))
    found: "list[dict[str, object]]" = []
    for ordinal in range(count.value):
        device, address = ctypes.c_int(), ctypes.create_string_buffer(32)
        call("cuDeviceGet", ctypes.byref(device), ordinal)
        call("cuDeviceGetPCIBusId", address, len(address), device)
        domain, _, rest = address.value.decode().lower().partition(":")
        as_in_sysfs = f"{int(domain, 16):04x}:{rest}"
        found.append({"ordinal": ordinal, "address": as_in_sysfs, "pci_id": pci_id(as_in_sysfs)})
    return found


def main() -> None:
    answer: "dict[str, object]" = {"closed_nodes": closed_nodes()}
    try:
        answer["devices"] = devices()
    except DriverError as error:
        answer["error"], answer["status"] = error.args
    except OSError as error:
        answer["error"] = str(error)
    sys.stdout.write(json.dumps(answer) + "\n")


if __name__ == "__main__":
    main()
