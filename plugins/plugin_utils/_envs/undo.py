"""Which hosts a rollback takes back: those that took the latest change that any host of the play has seen."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils._contracts.environment_results import LastChange


def hosts_to_take_back(looks: Mapping[str, LastChange]) -> list[str]:
    """Choose the hosts that took the latest change, from each host's last one.

    A change is what one run did. Where it was rolled out in several runs, it is known by the difference it made.
    If no host got as far as using it, all that it reached are returned, and each then says why it cannot go back.
    """
    changes = {name: each["change"] for name, each in looks.items()}
    if not changes:
        return []
    latest = max(changes.values(), key=lambda change: change["time"])
    of_that_run = [each for each in changes.values() if each is latest or (each["id"] and each["id"] == latest["id"])]
    differences = {difference for each in of_that_run for difference in each["differences"]}
    reached = [name for name, each in changes.items() if each in of_that_run or differences & {*each["differences"]}]
    return [name for name in reached if changes[name]["took"]] or reached


def why_it_stays(look: LastChange) -> list[str]:
    return [
        (
            f"{look['name']} stays at generation {look['generation']}: this host did not get the change that is being "
            "rolled back."
        ),
        (
            "To roll back this host's own last change, use --limit to leave out the hosts that were changed or set up "
            "later."
        ),
    ]
