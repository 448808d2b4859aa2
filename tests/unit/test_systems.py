"""The systems that people run: what real os-release files lead to, and which packages their kernels need."""

import subprocess

import pytest

from plugins.module_utils._base import operating_system
from plugins.module_utils._base.errors import StackError
from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._install.driver import gcc_toolset, kernel_packages
from plugins.module_utils._install.driver.kernel_packages import KernelPackages
from plugins.module_utils._packages import apt_sources
from plugins.module_utils._packages.model import Package, Transaction
from plugins.plugin_utils._actions import host_python
from plugins.plugin_utils._formats.mirrors import Mirrors
from tests.lab.os_releases import OS_RELEASES
from tests.unit.planning import plan, refusal, warning_codes

SITE = {"run": {"by": "site"}}
LOADED = {"nvidia_driver": "580.95.05", "nvidia_smi": {"status": "ok"}}
SERVED = {
    "Amazon Linux 2023": ("amzn2023", None),
    "Oracle Linux Server 9.5": ("rhel9", "9"),
    "Oracle Linux Server 8.9": ("rhel8", "8"),
    "CentOS Stream 9": ("rhel9", "9"),
    "Red Hat Enterprise Linux 8.10": ("rhel8", "8"),
    "Rocky Linux 8.10": ("rhel8", "8"),
    "AlmaLinux 8.10": ("rhel8", "8"),
    "Linux Mint 21.3": ("ubuntu2204", None),
    "Linux Mint 22": ("ubuntu2404", None),
    "LMDE 6": ("debian12", None),
    "Zorin OS 17": ("ubuntu2204", None),
    "elementary OS 7": ("ubuntu2204", None),
    "KDE neon 22.04": ("ubuntu2204", None),
}


def detected(hardware, system):
    hardware.write("etc/os-release", OS_RELEASES[system])
    return operating_system.describe(Sysroot(hardware.root))["os"]


@pytest.mark.parametrize("system", SERVED)
def test_a_system_gets_the_driver_toolkit_and_runtime_from_its_repository(hardware, system):
    platform, epel = SERVED[system]
    host, roles = (
        {"os": detected(hardware, system), "docker": True},
        ("nvidia_driver", "cuda_toolkit", "gpu_containers"),
    )
    requests = {role: plan("L4", host=host, options={"run": {"by": role}})["internal"][role] for role in roles}
    driver = requests["nvidia_driver"]
    repositories = [each for source in driver["sources"] for each in source["repositories"]]
    assert repositories
    repositories += [requests[role]["repository"] for role in roles[1:]]
    assert {Mirrors(None).locate(each)["url"] for each in repositories} == {
        f"https://developer.download.nvidia.com/compute/cuda/repos/{platform}/x86_64"
    }
    assert (driver["dkms_repository"] or {}).get("path") == (epel and f"{epel}/Everything/x86_64")


@pytest.mark.parametrize("system", OS_RELEASES)
def test_a_systems_usual_name_plans_as_its_os_release_does(hardware, system):
    named, real = (
        plan("L4", host={"os": each, **LOADED}, options=SITE) for each in (system, detected(hardware, system))
    )
    assert named["internal"]["nvidia_driver"] == real["internal"]["nvidia_driver"]
    assert named["reasons"] == real["reasons"]


@pytest.mark.parametrize(
    ("system", "served"), [("Amazon Linux 2", "amzn 2023"), ("CentOS Stream 8", "centos 9 and centos 10")]
)
def test_a_retired_release_is_told_which_are_served(hardware, system, served):
    assert f"It supports {served}," in refusal("T4", host={"os": detected(hardware, system)}, options=SITE).message


def test_a_branch_that_is_older_than_amazons_repository_is_refused():
    options = {**SITE, "nvidia_driver_branch": "535"}
    assert refusal("T4", host={"os": "amzn 2023"}, options=options).code == "driver-os"


def test_a_derivative_from_the_users_catalog_gets_the_packages_of_its_base():
    options = {**SITE, "catalog": {"systems": [{"name": "tuxedo 24.04", "like": "ubuntu 24.04"}]}}
    own, base = (plan("L4", host={"os": each}, options=options) for each in ("tuxedo 24.04", "ubuntu 24.04"))
    assert own["internal"]["nvidia_driver"] == base["internal"]["nvidia_driver"]


@pytest.mark.parametrize(("system", "base"), [("LMDE 6", "bookworm"), ("Linux Mint 22", "noble")])
def test_the_archive_of_a_derivative_goes_by_the_name_of_its_base(hardware, system, base):
    detected(hardware, system)
    assert apt_sources.base_codename(operating_system.os_release(Sysroot(hardware.root))) == base


@pytest.mark.parametrize("role", ["site", "nvidia_driver"])
def test_pop_os_keeps_its_own_driver_and_is_told_how_to_get_one(hardware, role):
    pop, options = {"os": detected(hardware, "Pop!_OS 22.04")}, {"run": {"by": role}}
    assert "sudo apt install system76-driver-nvidia" in refusal("RTX 4090", host=pop, options=options).message
    kept = plan("RTX 4090", host={**pop, **LOADED}, options=options)
    assert kept["internal"]["nvidia_driver"]["hands_off"]
    assert "the distribution manages NVIDIA's driver" in str(kept["reasons"])
    asked = plan("RTX 4090", host={**pop, **LOADED}, options={**options, "nvidia_driver_branch": "595"})
    assert (asked["nvidia_driver"]["action"], warning_codes(asked)) == ("keep", ["driver-managed"])


class Repository:
    """Offers these packages. A matched package needs its kernel in its own version, as in Fedora's kernel.spec."""

    def __init__(self, offered, installed):
        self.offered, self.installed = offered, installed

    def offers(self, names):
        return [each for name in names for each in self.offered if each.name == name]

    def rehearse(self, order):
        cores = [Package(each.name.replace("devel-matched", "core"), each.version) for each in order.install]
        return Transaction([each for each in (*order.install, *cores) if each not in self.installed])


@pytest.fixture
def to_build(hardware, monkeypatch):
    """Gives the packages beside DKMS that a kernel needs, and the object that chose them."""
    monkeypatch.setattr(kernel_packages, "exists", lambda name: False)

    def ask(kernel, offered, installed=(), gcc=None):
        offered, installed = ([Package(*each.split()) for each in part] for part in (offered, installed))
        if gcc:
            hardware.write(f"boot/config-{kernel}", f"CONFIG_GCC_VERSION={gcc}\n")
        packages = KernelPackages(Sysroot(hardware.root), Repository(offered, installed), installed, [kernel])
        return set(map(str, packages.to_build("dnf"))) - {"dkms"}, packages

    return ask


@pytest.mark.parametrize(
    ("kernel", "needed"),
    [
        ("4.18.0-553.el8_10.x86_64", ["kernel-devel 4.18.0-553.el8_10"]),
        ("5.14.0-570.12.1.el9_6.aarch64+64k", ["kernel-64k-devel 5.14.0-570.12.1.el9_6"]),
        ("6.12.0-100.28.2.2.el9uek.x86_64", ["kernel-uek-devel 6.12.0-100.28.2.2.el9uek"]),
        ("6.12.0-0.20.20.el9uek.aarch64.64k", ["kernel-uek64k-devel 6.12.0-0.20.20.el9uek"]),
        *(
            (f"{version.rpartition(':')[2]}.x86_64", [f"{devel}-devel {version}", f"{extra}-modules-extra {version}"])
            for version, devel, extra in (
                ("6.1.134-152.225.amzn2023", "kernel", "kernel"),
                ("6.12.20-23.97.amzn2023", "kernel", "kernel6.12"),
                ("1:6.12.74-98.124.amzn2023", "kernel6.12", "kernel6.12"),
                ("1:6.18.44-99.149.amzn2023", "kernel6.18", "kernel6.18"),
            )
        ),
    ],
)
def test_each_kernel_gets_the_packages_of_its_family_and_version(to_build, kernel, needed):
    newer = [f"{each.split()[0]} 1:9.0-1" for each in needed]
    assert to_build(kernel, [*newer, *needed])[0] == set(needed)
    for lacking in needed:
        with pytest.raises(StackError, match="No repository offers"):
            to_build(kernel, [*newer, *(each for each in needed if each != lacking)])


@pytest.mark.parametrize(
    ("kernel", "series"),
    [
        *((f"6.8.0-1044-{cloud}", cloud) for cloud in ("aws", "azure", "gcp", "oracle")),
        ("6.1.0-40-cloud-amd64", "cloud-amd64"),
    ],
)
def test_a_clouds_kernel_gets_the_headers_of_its_own_series(tmp_path, kernel, series):
    installed = [Package(f"linux-image-{each}", "1") for each in (kernel, series)]
    offered = [Package(f"linux-headers-{each}", "1") for each in ("generic", "amd64", kernel, series)]
    wanted = KernelPackages(Sysroot(tmp_path), Repository(offered, installed), installed, [kernel]).to_build("apt")
    assert [each.name for each in wanted] == ["dkms", f"linux-headers-{kernel}", f"linux-headers-{series}"]


def test_enterprise_linux_8_has_no_matched_headers_and_is_not_warned_of_them(to_build):
    version = "4.18.0-553.el8_10"
    wanted, packages = to_build(f"{version}.x86_64", [f"kernel-devel {version}"], [f"kernel-core {version}"])
    assert (wanted, packages.warnings) == ({f"kernel-devel {version}"}, [])


@pytest.mark.parametrize("name", ["kernel", "kernel6.12", "kernel-core", "kernel-uek-core", "kernel-uek64k-core"])
def test_a_new_kernel_of_any_family_is_noticed(name):
    own, newer = (Package(name, f"1:6.12.{patch}-1.x") for patch in (4, 46))
    others = [Package(each, newer.version) for each in ("kernel-headers", "kernel-modules-core")]
    assert kernel_packages.new_kernels([own, newer, *others], ["6.12.4-1.x.x86_64"]) == [newer]


UEK = "6.12.0-100.28.2.2.el9uek"
ORACLE = [f"kernel-uek-devel {UEK}", "gcc 11.5.0-5.0.1.el9", "gcc-toolset-14-gcc 14.2.1-7.el9", "dkms 3.3.0-1.el9"]


@pytest.mark.parametrize(("gcc", "package"), [(110500, "gcc"), (140201, "gcc-toolset-14-gcc")])
def test_uek_gets_the_compiler_that_built_it(to_build, gcc, package):
    wanted, packages = to_build(f"{UEK}.x86_64", ORACLE, gcc=gcc)
    assert (wanted, bool(packages.files)) == ({ORACLE[0], package}, package != "gcc")


def test_a_dkms_that_cannot_use_a_toolset_is_refused(to_build):
    with pytest.raises(StackError, match=r"has 3\.2\.2\. Run `dnf upgrade dkms`"):
        to_build(f"{UEK}.x86_64", ORACLE, ["dkms 3.2.2-1.el9"], gcc=140201)


def test_the_kernel_that_uek_is_installed_beside_gets_the_headers_that_dkms_requires(to_build):
    matched = [f"kernel-devel-matched 5.14.0-570.{patch}.1.el9_6" for patch in (12, 58)]
    installed = [f"kernel-uek-core {UEK}", "kernel-core 5.14.0-570.12.1.el9_6"]
    assert to_build(f"{UEK}.x86_64", [*ORACLE, *matched], installed)[0] == {ORACLE[0], matched[0]}


@pytest.mark.parametrize(("own", "used"), [("", gcc_toolset.SCRIPT), ("/opt/mine", "/opt/mine")])
def test_an_administrators_build_environment_stays(own, used):
    (setting,) = (file.content for path, file in gcc_toolset.FILES.items() if path.endswith(".conf"))
    script = f"build_environment={own}\n{setting}echo $build_environment"
    assert subprocess.check_output(["/bin/sh", "-c", script], text=True).strip() == used


@pytest.mark.parametrize(
    ("programs", "fix"),
    [
        (["python3.9", "python3.12", "dnf"], "ansible_python_interpreter: {}/python3.12 for"),
        (["python3.6", "dnf"], "`sudo dnf install python3.12`"),
        (["python3.6"], "Install a newer one"),
    ],
)
def test_a_host_with_an_old_python_is_told_which_to_use(tmp_path, programs, fix):
    for name in programs:
        (tmp_path / name).touch(0o755)
    found = subprocess.run(
        ["/bin/sh", "-c", host_python.SEARCH], env={"PATH": tmp_path}, capture_output=True, check=False
    )
    assert fix.format(tmp_path) in host_python.advice(found.stdout.decode())


@pytest.mark.parametrize(
    ("failure", "answered", "unusable"),
    [
        ("MODULE FAILURE\nSyntaxError: future feature annotations is not defined", False, True),
        ("The module interpreter '/usr/bin/python3' was not found.", False, True),
        ("Ansible requires Python 3.9 or newer on the target.", True, True),
        ("Your test failed:\nSyntaxError: future feature annotations is not defined", True, False),
    ],
)
def test_only_ansibles_own_python_is_blamed(failure, answered, unusable):
    assert host_python.is_unusable(failure, answered=answered) == unusable
