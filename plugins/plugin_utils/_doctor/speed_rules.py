"""What holds a working card back. The doctor sees it at rest, and the benchmark under load."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ...module_utils._contracts.gpu_state import Vitals
from .finding import SPEED, Finding, Rules


@dataclass(frozen=True)
class Reading:
    """One card's vitals, and the circumstances in which they were read."""

    card: str
    address: str
    vendor: str
    vitals: Vitals
    under_load: bool = False
    slow: bool = False  # For a slow card, limits that healthy hosts have too are reported, such as eight lanes.
    on_pcie: bool = True  # A GPU in or beside the CPU has a link of its own, and its lanes are placeholders.


RULES: Rules[Reading] = Rules("Speed")


@RULES.add("gpu-throttled", breaks=[SPEED])
def _throttled(reading: Reading) -> Iterator[Finding]:
    """Heat, the power supply's brake or other hardware slows the card down."""
    vitals = reading.vitals
    for reason in vitals["slowdowns"]:
        yield Finding(
            f"The card is slowed down by {reason}",
            [
                f"It is at {vitals['temperature']} °C" if vitals["temperature"] else "",
                f"Its clock is {vitals['clock_mhz']} of {vitals['top_clock_mhz']} MHz" if vitals["clock_mhz"] else "",
            ],
            "It lowers its own clock to protect itself.",
            "Check the fans, the filters and the airflow."
            if reason == "heat"
            else "Check the power supply and cables.",
            reading.card,
            warning=True,
        )


@RULES.add("power-capped", breaks=[SPEED])
def _capped(reading: Reading) -> Iterator[Finding]:
    """The power limit is under 60% of the default; under 95% on a slow card."""
    limit, default = reading.vitals["power_limit"], reading.vitals["default_power_limit"]
    if limit and default and limit < default * (0.95 if reading.slow else 0.6):
        restore = {"nvidia": f"nvidia-smi -i {reading.address} -pl {default}", "amd": "rocm-smi --resetpoweroverdrive"}
        yield Finding(
            "The card's power is capped",
            [f"Its limit is {limit} W, and its default {default} W"],
            "Someone lowered the limit, and the clock follows it.",
            f"If the power supply allows it, run `sudo {restore[reading.vendor]}`.",
            reading.card,
            warning=True,
        )


@RULES.add("pcie-link-narrow", breaks=[SPEED])
def _narrow(reading: Reading) -> Iterator[Finding]:
    """The link has a quarter of the card's lanes at most; half on a slow card."""
    lanes, most = reading.vitals["lanes" if reading.under_load else "slot_lanes"], reading.vitals["card_lanes"]
    if not reading.on_pcie:
        return
    if lanes and most and most <= 32 and lanes * (2 if reading.slow else 4) <= most:  # A guest may be told 63 or 255.
        yield Finding(
            "The card's PCIe link is narrow",
            [f"It has {lanes} of the card's {most} lanes"],
            "It is in a narrow slot or riser, or is badly seated, so data reaches it slowly.",
            f"Reseat it, in a slot that is wired with {most} lanes.",
            reading.card,
            warning=True,
        )
