"""Each addition that docs/architecture.md lists takes one edit, and reaches the planner and the manual from there."""

import functools

import pytest
import yaml

from plugins.module_utils._base.errors import StackError
from plugins.plugin_utils._catalog import catalog, systems
from plugins.plugin_utils._doctor import access_rules
from plugins.plugin_utils._doctor.finding import Finding
from plugins.plugin_utils._solver import rules
from tests.unit.planning import plan, refusal
from tools.catalog import gpus
from tools.docs import knowledge

NEW_OS = """
name: ubuntu 98.04
like: ubuntu 24.04
platforms: {name: ubuntu9804, like: ubuntu2404}
driver_packages: {nvidia-ubuntu: "==595"}
rocm_platforms: {name: ubuntu9804, like: ubuntu2404, suite: future}
rocm: {first: "7.1", last: "7.2"}
"""
PCI_IDS = "#\tVersion: 2098.01.01\n10de  NVIDIA Corporation\n\t2fff  GB202 [GeForce RTX 9990]\n"


def test_a_rule(monkeypatch):
    def new_rule(candidate):
        """It is new."""
        return "is ruled out"

    monkeypatch.setattr(rules, "RULES", (new_rule, *rules.RULES))
    assert refusal().code == "new-rule"
    assert "| `new-rule` | It is new. |" in knowledge.refusals()
    assert all(each.__doc__ for each in rules.RULES)


def test_a_gpu():
    shipped = (catalog.DATA / "gpus.tsv").read_text()
    assert "10de:2fff\t12.0\tdiscrete\t\tGeForce RTX 9990\n" in gpus.table(PCI_IDS, shipped)
    with pytest.raises(StackError, match="would drop cards"):
        gpus.table(PCI_IDS.replace("2098", "2023"), shipped)


def test_an_os(monkeypatch):
    listed = [*systems._systems(), yaml.safe_load(NEW_OS)]
    monkeypatch.setattr(systems, "_systems", lambda: listed)
    monkeypatch.setattr(catalog, "_shipped", functools.cache(catalog._shipped.__wrapped__))
    site = {"host": {"os": "ubuntu 98.04"}, "options": {"run": {"by": "site"}}}
    nvidia, amd = plan("T4", **site), plan("MI210", **site)
    assert (nvidia["nvidia_driver"]["branch"], amd["rocm"]["version"]) == ("595", "7.2")
    assert "ubuntu9804/x86_64" in str(nvidia["internal"]["nvidia_driver"]["sources"])
    assert amd["internal"]["rocm"]["releases"][0]["repository"]["suite"] == "future"
    assert "| ubuntu 98.04 |  | 595 |  |" in knowledge.nvidia_systems()
    assert "| ubuntu 98.04 | 7.1 to 7.2 |" in knowledge.rocm_systems()


def test_a_finding(monkeypatch, patient):
    monkeypatch.setattr(access_rules.RULES, "members", dict(access_rules.RULES.members))

    @access_rules.RULES.add("new-finding")
    def _new(case):
        """What it means."""
        yield Finding("A title", ["Evidence"], "A cause.", "A fix.")

    patient.diagnosis().is_only("new-finding")
    assert "| `new-finding` | What it means. |" in knowledge.findings()
    access_rules.RULES.add("unexplained")(lambda case: [])
    with pytest.raises(StackError, match="unexplained has no docstring"):
        knowledge.findings()
