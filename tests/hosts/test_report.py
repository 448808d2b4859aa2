"""The report of a real run, and its page in a real browser."""

import json

import junitparser
import pytest
from selenium.webdriver.common.by import By

from tests.lab import ansible, browser, fleets
from tests.lab.hardware import T4

pytestmark = pytest.mark.slow
HOST = "<img src=x onerror=alert(1)>\"'&amp;"
PROCESS = "</dd><script>alert(2)</script>{{ 6 * 7 }}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pages")


@pytest.fixture(scope="module")
def chromium(folder):
    with browser.started(folder) as started:
        yield started


@pytest.fixture(scope="module")
def run(new_host, folder):
    def occupied(hardware):
        hardware.plug("0000:01:00.0", T4).load_nvidia_driver().smi["gpu"][0]["memory.free"] = 200
        job = {"gpu_bus_id": "00000000:01:00.0", "pid": 4242, "used_memory": 15000, "process_name": PROCESS}
        hardware.install_smi(**{"compute-apps": [job]})

    hosts = {
        HOST: new_host(12, hardware=occupied).connection(),
        "down": {"ansible_host": "127.0.0.1", "ansible_port": 9},
    }
    (folder / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts}}))

    def playbook(name, *settings):
        options = [part for each in settings for part in ("-e", each)]
        env = {"ANSIBLE_SHOW_CUSTOM_STATS": "true", "ANSIBLE_CALLBACK_RESULT_FORMAT": "json"}
        return ansible.finish(ansible.start(f"gpulab.stack.{name}", "-i", folder / "hosts.json", *options, env=env))

    return playbook


@pytest.fixture(scope="module")
def doctor(run, folder):
    return run("doctor", f"gpu_host_report={folder}/out/")


def select(chromium, selector):
    return chromium.find_elements(By.CSS_SELECTOR, selector)


def shown(chromium, selector="#groups th[scope=row]"):
    return [each.text for each in select(chromium, selector) if each.is_displayed()]


def test_the_files_and_the_stats_hold_every_host(doctor, folder):
    doctor.failed_with("2 hosts: 1 unreachable, 1 warning", PROCESS)
    report = json.loads((folder / "out/doctor.json").read_text())
    assert [(each["name"], each["status"]) for each in report["hosts"]] == [(HOST, "warning"), ("down", "unreachable")]
    (suite,) = junitparser.JUnitXml.fromfile(str(folder / "out/doctor.xml"))
    assert {case.name: case.is_passed for case in suite} == {HOST: True, "down": False}
    stats = json.JSONDecoder().raw_decode(doctor.output.partition("CUSTOM STATS")[2].partition("RUN:")[2].lstrip())[0]
    assert stats["gpulab_report"]["summary"] == report["summary"]
    assert PROCESS in stats["gpulab_report"]["hosts"][0]["findings"][0]["evidence"][1]


def test_a_refusal_is_reported_and_can_be_tolerated(run, folder):
    run("plan", "tensorflow_version=1.12", f"gpu_host_report={folder}/plan.json", "gpu_host_fail_on=never").succeeded()
    refused = json.loads((folder / "plan.json").read_text())["hosts"][0]
    assert (refused["status"], refused["fails_the_run"], bool(refused["conflict"])) == ("refused", False, True)


def test_markup_in_names_stays_text_and_nothing_is_fetched(doctor, folder, chromium):
    chromium.get((folder / "out/doctor.html").as_uri())
    assert shown(chromium) == ["down", HOST]
    assert PROCESS in shown(chromium, "dd.evidence")[0]
    assert (len(select(chromium, "img")), len(select(chromium, "script"))) == (0, 1)
    select(chromium, "#filter")[0].send_keys("<img")
    assert shown(chromium) == [HOST]
    assert chromium.execute_script("return performance.getEntriesByType('resource')") == []
    assert chromium.execute("getLog", {"type": "browser"})["value"] == []


def test_five_hundred_hosts_can_be_filtered_and_sorted(chromium, folder):
    report = fleets.report(fleets.after_the_doctor(500))
    browser.show(chromium, report, folder)
    assert shown(chromium, "tbody .badge") == ["unreachable", "failed", "refused", "warning", "ok", "ok"]

    (_, count, *_), (box,) = select(chromium, "thead button"), select(chromium, "#filter")
    sizes = sorted(len(each["hosts"]) for each in report["groups"])
    for expected in (sizes, sizes[::-1]):
        count.click()
        assert [*map(int, shown(chromium, "#groups > tbody > tr:first-child > td:nth-child(2)"))] == expected

    select(chromium, "[value=ok]")[0].click()
    assert shown(chromium, "#shown") == [f"{500 - report['summary']['ok']} of 500 hosts"]
    select(chromium, "[value=ok]")[0].click()
    box.send_keys("GPU-437")
    assert shown(chromium, "[data-name]:not([hidden]) > summary") == ["gpu-437"]
    box.clear()
    box.send_keys("driver-library-mismatch")
    assert shown(chromium, "#shown") == [f"{report['summary']['failed']} of 500 hosts"]


def test_bars_are_as_long_as_their_figures_and_slow_cards_stand_out(chromium, folder):
    report = fleets.report(fleets.after_the_benchmark(3), "benchmark")
    browser.show(chromium, report, folder)
    runs = [run for host in report["hosts"] for run in (*host["benchmark"]["gpus"], host["benchmark"]["cpu"])]
    medians = [run["results"]["matmul_fp32"]["median"] for run in runs]
    widths = [each.rect["width"] for each in select(chromium, ".chart:first-of-type rect")]
    assert [each / max(widths) for each in widths] == pytest.approx([each / max(medians) for each in medians], abs=0.01)
    assert [each for each in shown(chromium, ".chart:first-of-type th") if "slow" in each] == [
        "gpu-03: Tesla T4 at 0000:02:00.0 (slow)"
    ]

    browser.show(chromium, fleets.report(fleets.after_the_benchmark(500), "benchmark"), folder)
    assert shown(chromium, ".chart:first-of-type th") == ["Tesla T4, 1000 cards", "the CPU, 500 hosts"]
    assert select(chromium, ".chart:first-of-type circle.slow")
