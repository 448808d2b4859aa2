"""What the playbook status reads on a host, and how the report tells it. tests/hosts runs it whole."""

import json
import os
import random
import shutil
import subprocess

import pytest

from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._detect import host as detection
from plugins.module_utils._envs import history
from plugins.module_utils._envs.generation import Generation
from plugins.module_utils._packages.apt import Apt
from plugins.module_utils._schedule import metrics, sharing
from plugins.module_utils._status import kept_back, known_roots, outdated, root_listing, scheduled, system_software
from plugins.module_utils._status.disk_use import DiskUse, files_in
from plugins.module_utils._system import ledger
from plugins.module_utils._system.ledger import Ledger
from plugins.module_utils._verify import record
from plugins.plugin_utils._report import junit, page, terminal
from tests.lab import fleets, installations
from tests.lab.apt_host import host, key  # noqa: F401
from tests.lab.hardware import T4, Hardware
from tests.lab.small_environment import SmallEnvironment, asking
from tests.lab.ubuntu_packages import Deb

NAME, HELD = "libnvidia-compute-580", "580.82.07-1"


def du(*folders):
    return int(subprocess.run(["du", "-csB1", *folders], capture_output=True, check=True).stdout.split()[-2])


def snapshot(folder):
    return {path: path.lstat().st_ctime_ns for path in folder.rglob("*")}


@pytest.mark.parametrize("seed", range(3))
def test_sizes_are_those_of_du_however_files_are_linked(tmp_path, seed):
    draw, folders, made = random.Random(seed), [tmp_path / each for each in "abc"], []
    for number in range(60):
        file = draw.choice(folders) / str(number % 4) / f"file-{number}"
        file.parent.mkdir(parents=True, exist_ok=True)
        if made and draw.random() < 0.5:
            draw.choice((os.link, os.link, os.symlink))(draw.choice([*made, made[0]]), file)
        else:
            file.write_bytes(draw.randbytes(draw.randrange(20_000)))
            made.append(file)
    a, b, c = map(files_in, folders)
    use = DiskUse([a, b])
    assert (sum(a.values()), use.total, use.total + use.beyond(c)) == (du(folders[0]), du(*folders[:2]), du(*folders))
    assert use.only_in(a) == du(*folders[:2]) - du(folders[1])


@pytest.fixture
def lab(tmp_path):
    made = SmallEnvironment(tmp_path)
    made.install("kit")
    made.finish(pip=["kit"]).target.switch_to()
    return made


def contents(lab):
    concerns, before = [], snapshot(lab.folder)
    (environment,) = root_listing.describe(lab.layout, concerns)["environments"]
    assert snapshot(lab.folder) == before
    return environment["generations"], concerns


def test_it_tells_what_people_added_and_what_is_lost(lab):
    lab.install("extra")
    shutil.rmtree(lab.site / "kit-1.0.dist-info")
    for number in range(30):
        (lab.target.prefix / f"result-{number:02}").touch()
    (only,), concerns = contents(lab)
    additions = only["additions"]
    assert (additions["packages"], additions["files"], len(additions["added"])) == (["extra 1.0"], 30, 20)
    assert (only["missing"], concerns) == (["kit"], [])


def test_the_last_verification_is_a_pass_or_a_failure_whichever_came_later(lab):
    def last():
        found = contents(lab)[0][0]["verification"]
        return found and found["status"]

    assert last() is None
    lab.site_run(asking("kit"))
    assert last() == "passed"
    record.note_failure(lab.target)
    assert last() == "failed"
    lab.site_run(asking("kit"))
    assert last() == "passed"


@pytest.mark.parametrize("damage", ["{", '{"format": 2}', '{"format": 1, "labels": 3}'])
def test_every_generation_has_its_state_and_a_damaged_one_hides_no_other(lab, damage):
    for number in (2, 3, 4):
        SmallEnvironment(lab.folder, number).finish()
    history.note_staged(lab.layout, "lab", 4)
    (Generation(lab.layout, "lab", 3).records / "generation.json").write_text(damage)
    Generation(lab.layout, "lab", 5).workspace.mkdir()
    generations, (concern,) = contents(lab)
    states = [(each["number"], each["state"]) for each in generations]
    assert states == [(1, "current"), (5, "unfinished"), (4, "staged"), (3, "damaged"), (2, "kept")]
    assert concern.startswith("Generation 3 of 'lab' cannot be read")
    status = installations.server()
    status["installed"]["roots"][0]["environments"][0]["generations"] = generations
    assert "generation 5, being built, or abandoned" in text({"a": status})


def test_a_damaged_history_is_named_once_and_hides_no_generation(lab):
    SmallEnvironment(lab.folder, 2).finish()
    history.note_staged(lab.layout, "lab", 2)
    next(lab.layout.root.glob("history/lab/*.json")).write_text("{")
    generations, (concern,) = contents(lab)
    assert [each["state"] for each in generations] == ["current", "kept"]
    assert concern.startswith("The history of 'lab' cannot be read")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root distrusts a folder")
def test_root_asks_nothing_about_an_environment_that_another_user_can_change(lab):
    lab.layout.root.chmod(0o777)
    (answer,) = outdated.answers([lab.target], {}, {})
    assert (answer["packages"], answer["errors"]) == ([], [lab.layout.distrust()])


def test_a_link_to_a_deleted_generation_is_named(lab):
    shutil.rmtree(lab.target.prefix)
    concerns = []
    assert root_listing.describe(lab.layout, concerns)["environments"] == []
    assert concerns == [
        f"{lab.layout.link('lab')} leads to a generation that is gone. Run gpulab.stack.site to build it again."
    ]


def test_a_root_that_cannot_be_named_is_a_problem_and_none_is_created(tmp_path):
    assert "relative path" in known_roots.find("envs")[1][0]
    assert tmp_path / "new" not in [each.root for each in known_roots.find(str(tmp_path / "new"))[0]]
    assert not (tmp_path / "new").exists()


def test_the_scheduled_check_is_read_from_its_own_files_and_never_through_a_pipe(tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "FOLDER", tmp_path)
    assert scheduled.describe() is None
    timer, written = tmp_path / "gpulab-check.timer", tmp_path / "gpulab.prom"
    Ledger(sharing.LEDGER, files=[str(timer), str(written)]).save()
    timer.write_text("[Timer]\nOnCalendar=daily\nOnCalendar=Mon 06:00\n")
    check = {"name": "lab", "status": "failed", "rung": None, "accelerator": None, "versions": {}}
    written.write_text(metrics.render([check], [], success=False, now=86400))
    found = scheduled.describe()
    assert (found["schedules"], found["ran"]) == (["daily", "Mon 06:00"], "1970-01-02T00:00:00Z")
    assert (found["passed"], found["environments"]) == (False, {"lab": "failed"})
    written.unlink()
    os.mkfifo(written)
    assert scheduled.describe()["ran"] is None


@pytest.mark.parametrize(
    ("path", "content", "manager"),
    [
        ("var/lib/gpulab/nvidia_driver.json", '{"format": 1, "notes": {"origin": "nvidia"}}', "gpulab"),
        ("var/lib/gpulab/nvidia_driver.json", '{"format": 1, "holds": ["nvidia-driver"]}', "other"),
        ("usr/bin/nvidia-uninstall", "", "runfile"),
        (".dockerenv", "", "outside"),
    ],
)
def test_who_manages_the_driver(tmp_path, monkeypatch, path, content, manager):
    hardware, root = Hardware(tmp_path), Sysroot(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}/usr/bin")
    hardware.plug("0000:01:00.0", T4)
    hardware.load_nvidia_driver("580.82.07")
    hardware.write(path, content)
    ledgers = detection.provenance.read_ledgers(root)
    (driver,) = system_software.drivers(detection.hardware(root), detection.software(root), ledgers)
    assert (driver["loaded"], driver["manager"]) == ("580.82.07", manager)


def test_a_toolkit_is_ours_only_if_we_installed_its_compiler_or_runtime():
    cuda = [{"version": each, "path": f"/usr/local/cuda-{each}"} for each in ("12.8", "12.9")]
    rocm = [{"version": each, "path": f"/opt/rocm-{each}"} for each in ("6.4.1", "7.0.2")]
    packages = ["miopen-hip6.4.1"], ["hsa-rocr7.0.2"]
    releases = {
        each["version"]: {"folder": each["path"], "packages": own} for each, own in zip(rocm, packages, strict=True)
    }
    ledgers = {
        "cuda_toolkit": Ledger("", ["cuda-nvcc-12-9", "libcublas-12-8"]),
        "rocm": Ledger("", notes={"releases": releases}),
    }
    found = system_software.toolkits({"rocm_releases": rocm, "rocm": rocm[0]}, {"cuda_toolkits": cuda}, ledgers)
    assert [each["version"] for each in found if each["ours"]] == ["12.9", "7.0.2"]


def pin(version, priority):
    return f"Package: {NAME}\nPin: version {version}\nPin-Priority: {priority}\n\n"


@pytest.mark.parametrize(
    ("suites", "pins", "expected"),
    [
        ({"": [HELD, "580.9.1-1"]}, "", (None, None, None)),
        (
            {"": [HELD], "-security": ["580.95.05-1"], "-updates": ["580.105.08-1"]},
            "",
            ("580.105.08-1", "580.95.05-1", "580.105.08-1"),
        ),
        ({"": [HELD, "580.82.07-2", "590.44.01-1"]}, pin(HELD, 1002), ("580.82.07-2", None, "590.44.01-1")),
        ({"-updates": ["580.95.05-1"]}, pin(HELD, 1002), ("580.95.05-1", None, "580.95.05-1")),
        ({"": [HELD], "-backports": ["580.95.05-1"]}, "", (None, None, None)),
        ({"": [HELD, "580.95.05-1"]}, pin("580.95*", -1), (None, None, None)),
    ],
    ids=["nothing newer", "security", "another branch", "ours is gone", "a backport", "the site's own pin"],
)
def test_what_a_hold_keeps_back_by_the_real_apt(host, suites, pins, expected):  # noqa: F811
    for suffix, versions in suites.items():
        suite, more = f"noble{suffix}", "NotAutomatic: yes\nButAutomaticUpgrades: yes\n" * (suffix == "-backports")
        debs = [Deb("only-older-is-listed", "0.9"), *(Deb(NAME, each) for each in versions)]
        host._repository(f"srv/{suite}", f"dists/{suite}/", debs, f"Origin: Ubuntu\nSuite: {suite}\n{more}")
        host.write(f"etc/apt/sources.list.d/{suite}.list", f"deb file://{host.root}/srv/{suite} {suite} main\n")
    host.write("etc/apt/preferences.d/00-gpulab-nvidia-driver", pins)
    gate = host.write("etc/apt/preferences.d/gpulab-kernel.pref", pin("*", -1).replace(NAME, "linux-image-6.8.0-90"))
    host.has([Deb(NAME, HELD), Deb("only-older-is-listed", "1"), Deb("held-by-another", "1")], "hold")
    host.apt("update")
    for cache in host.root.glob("var/cache/apt/*.bin"):
        cache.unlink()
    before = snapshot(host.root)
    own = Ledger("nvidia_driver", files=[str(gate)], holds=[NAME, "only-older-is-listed", "removed"])
    holds = kept_back.describe(Apt(), [own], Apt().installed())
    assert snapshot(host.root) == before
    package, unlisted = holds["packages"]
    assert (package["update"], package["security"], package["newest"]) == expected
    assert (package["listed"], unlisted["listed"], holds["kernels"]) == (True, False, ["6.8.0-90"])
    assert holds["lists_date"]


def report(hosts):
    with installations.on_the_day():
        return fleets.report({name: installations.variables(each) for name, each in hosts.items()}, "status")


def text(hosts):
    return "\n".join(paragraph for paragraph, _ in terminal.paragraphs(report(hosts)))


def current(installed):
    return installed["roots"][0]["environments"][0]["generations"][0]


@pytest.mark.parametrize(
    ("part", "change", "headline"),
    [
        (lambda found: found, {}, "1 environment, changed by hand"),
        (lambda found: found["holds"]["packages"][0], {"newest": "590.44.01-1"}, "1 environment, changed by hand"),
        (
            lambda found: found["holds"]["packages"][0],
            {"update": "580.95.05-1"},
            "An update of the driver is held back",
        ),
        (lambda found: found["holds"], {"lists_date": "2026-10-05T00:00:00Z"}, "The host's package lists are over 14"),
        (lambda found: found["holds"], {"kernels": ["6.8.0-90"]}, "apt keeps back the kernel 6.8.0-90"),
        (lambda found: found["drivers"][0], {"on_disk": "580.95.05"}, "The NVIDIA driver 580.95.05 is installed, but"),
        (lambda found: found["drivers"][0], {"loaded": None}, "The NVIDIA driver is installed and not loaded"),
        (lambda found: found["drivers"][0], {"unfinished": True}, "A change of the NVIDIA driver is unfinished"),
        (lambda found: found["check"], {"passed": False}, "The scheduled check failed"),
        (lambda found: current(found)["verification"], {"status": "failed"}, "tensorflow failed its last verification"),
        (current, {"missing": ["keras"]}, "tensorflow has lost keras"),
        (lambda found: found, {"roots": []}, "no environment in use"),
    ],
)
def test_what_needs_attention_is_the_headline(part, change, headline):
    status = installations.server(update=None)
    part(status["installed"]).update(change)
    (entry,) = report({"a": status})["hosts"]
    assert entry["headline"].startswith(headline)
    assert entry["status"] == ("ok" if "environment" in headline else "warning")


def test_lists_that_lack_the_driver_are_not_taken_for_having_nothing_newer():
    status = installations.server(update=None)
    for each in status["installed"]["holds"]["packages"]:
        each["listed"] = False
    assert "nothing newer" not in text({"a": status})
    assert "lack the held packages, so an update of the driver may go unseen. Run `apt-get update`" in text(
        {"a": status}
    )


def test_500_hosts_that_differ_in_sizes_and_dates_take_two_rows_and_each_has_its_own_json():
    hosts = {}
    for number in range(500):
        hosts[f"gpu-{number}"] = status = installations.server(**({"update": None} if number % 5 else {}))
        status["installed"]["holds"]["lists_date"] = f"2026-10-{10 + number % 10}T00:00:00Z"
        current(status["installed"])["bytes"] += number * 10**7
    made = report(hosts)
    assert [(each["status"], len(each["hosts"])) for each in made["groups"]] == [("warning", 100), ("ok", 400)]
    assert len(text(hosts).splitlines()) < 50
    assert [each["installed"] for each in json.loads(json.dumps(made))["hosts"]] == [
        each["installed"] for each in hosts.values()
    ]


def test_a_users_file_name_stays_text_in_every_format():
    status = installations.server()
    current(status["installed"])["additions"].update(added=["<script>\x1b[2J\n  Warning forged"], files=1)
    made = report({"a": status})
    assert "&lt;script&gt;" in page.render(made)
    for rendered in (text({"a": status}), junit.render(made), page.render(made)):
        assert "\x1b" not in rendered
        assert not any(line.strip().startswith("Warning forged") for line in rendered.splitlines())


def test_a_later_playbook_of_the_same_run_does_not_repeat_the_status():
    (entry,) = fleets.report({"a": installations.variables(installations.server(), "plan")}, "plan")["hosts"]
    assert (entry["installed"], entry["warnings"]) == (None, [])
