"""The real dpkg is killed in the middle of a change, and the real apt then finishes the change or undoes it."""

import pytest

from plugins.module_utils._base.errors import StackError
from plugins.module_utils._packages import dpkg
from plugins.module_utils._packages.apt import Apt
from plugins.module_utils._packages.installer import PackageInstaller, scratch
from plugins.module_utils._packages.model import Order, Package
from plugins.module_utils._system.ledger import Ledger
from tests.lab.apt_host import host, key, output
from tests.lab.ubuntu_packages import Deb

__all__ = ["host", "key"]

NAMES = ("module", "tools", "library", "firmware")
CUTS = ("tools", "firmware", "compute-2")


def release(version):
    """As with the drivers, most packages keep their names, and one has the branch in its name."""
    depends = {"module": "firmware (=)", "tools": f"library (=), compute-{version}", "library": "firmware (=)"}
    for name in (*NAMES, f"compute-{version}"):
        trap = f'#!/bin/sh\nif rm "$HOME/cut-{name}" 2>/dev/null; then kill -KILL $PPID; fi\n'
        files = {f"opt/{name}": version, "DEBIAN/preinst": trap}
        yield Deb(name, version, depends.get(name, ""), role="compute" * ("-" in name), files=files)


def change(version):
    """Orders name only some of the packages, and apt finds the rest."""
    with scratch("view") as folder:
        view, order = Apt().view(folder, [], [], []), Order([Package("module", version), Package("tools", version)])
        view.prefer("driver", "library|firmware", order.install[0])
        expected = view.rehearse(order)
        view.apply(order)
    return expected


def cut_off(host, name, before):
    host.publish([*release("1"), *release("2")], origin="Vendor")
    if before:
        change(before)
        Apt().hold(NAMES)
    host.write(f"cut-{name}")
    with pytest.raises(StackError):
        change("2")
    Apt().repair()
    assert name in Apt().unfinished()


def assert_whole(host, version):
    assert Apt().unfinished() == []
    assert {each.name: each.read_text() for each in (host.root / "opt").iterdir()} == {
        each.name: version for each in release(version)
    }
    output("apt-get", "check")


@pytest.mark.parametrize(("before", "after"), [(None, "2"), ("1", "2"), ("1", "1")], ids=["first", "on", "back"])
@pytest.mark.parametrize("name", CUTS)
def test_the_next_order_goes_through(host, name, before, after):
    cut_off(host, name, before)
    whole = [each for each in Apt().installed() if each.name not in Apt().unfinished()]
    assert not set(change(after).added).intersection(whole)
    assert_whole(host, after)


@pytest.mark.parametrize("name", CUTS)
def test_the_saved_packages_go_back_in_without_a_repository(host, name):
    cut_off(host, name, "1")
    new = [each for each in Apt().installed() if each.name == "compute-2"]
    with scratch("offline") as folder:
        Apt().offline(folder).apply(Order(remove=new, files=sorted(host.root.glob("srv/*/*_1.deb")), overwrite=True))
    assert_whole(host, "1")


def remove_ours(names):
    """As `state: absent` does it, without a repository."""
    installer = PackageInstaller(Apt(), Ledger("driver", packages=names, holds=[*NAMES]), False, "driver", {}, {})
    with scratch("offline") as folder:
        view, before = Apt().offline(folder), dpkg.database()
        order = installer.removal(view, lambda __: True)
        assert dpkg.database() == before
        installer.remove(view, order)


@pytest.mark.parametrize("before", [None, "1"], ids=["first", "upgrade"])
@pytest.mark.parametrize("name", CUTS)
def test_our_packages_are_removed_without_finishing_the_change_first(host, name, before):
    cut_off(host, name, before)
    remove_ours([*NAMES, "compute-1", "compute-2"])
    assert (Apt().installed(), Apt().unfinished(), [*host.root.glob("opt/*")]) == ([], [], [])


def test_a_removal_leaves_another_owners_half_unpacked_package(host):
    cut_off(host, "compute-2", "1")
    with pytest.raises(StackError, match="compute-2"):
        remove_ours([*NAMES, "compute-1"])
    assert "compute-2" in Apt().unfinished()
