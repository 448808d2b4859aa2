"""The report's data, its text and its files. tests/hosts opens the page in a browser."""

import json
import random
import re
from pathlib import Path

import junitparser
import pytest

from plugins.module_utils._base.errors import StackError
from plugins.plugin_utils._report import document, junit, page, report_files, terminal
from plugins.plugin_utils._settings.playbooks import Playbooks
from tests.lab import fleets
from tests.lab.hardware import T4


@pytest.fixture(scope="module")
def hosts():
    return fleets.after_the_doctor(6)


def text(report):
    return "\n".join(paragraph for paragraph, _ in terminal.paragraphs(report))


def test_every_host_is_in_it_and_those_that_need_attention_come_first(hosts):
    report = fleets.report(hosts)
    assert report["summary"] == {"unreachable": 1, "failed": 1, "refused": 1, "warning": 1, "ok": 2}
    assert [(each["status"], each["headline"]) for each in report["groups"]][:4] == [
        ("unreachable", "No route to host"),
        ("failed", "The driver's libraries do not match its loaded module"),
        ("refused", "TensorFlow 2.18 has no code for this card."),
        ("warning", "The next reboot will lose the GPUs"),
    ]
    assert re.search(
        r"^gpu-01 +ok +ubuntu 24.04 +4 x H100 80GB HBM3 +580.82.07 +2.20.0 +no findings$", text(report), re.M
    )


def test_drift_is_what_has_several_versions(hosts):
    drift = {each["what"]: each["versions"] for each in fleets.report(hosts)["drift"]}
    assert list(drift) == ["NVIDIA driver", "TensorFlow in /home/alice/venv/bin/python"]
    assert drift["NVIDIA driver"] == [
        {"version": "580.82.07", "hosts": ["gpu-01", "gpu-03"]},
        {"version": "570.172.08", "hosts": ["gpu-02"]},
    ]


def test_a_large_fleet_stays_short_and_loses_no_host():
    report = fleets.report(fleets.after_the_doctor(500))
    assert len(report["groups"]) == 6
    assert sorted(name for each in report["groups"] for name in each["hosts"]) == sorted(
        each["name"] for each in report["hosts"]
    )
    assert len(text(report).splitlines()) < 100


def test_each_host_that_failed_in_a_large_fleet_is_named():
    report = fleets.report(fleets.after_the_doctor(200))
    failed = [each["name"] for each in report["hosts"] if each["fails_the_run"]]
    assert (len(failed) > 12, [name for name in failed if name not in text(report)]) == (True, [])


def test_the_table_fits_a_window_and_keeps_each_hosts_name_status_and_result(hosts):
    report = fleets.report(hosts)
    for width in range(60, 160):
        table = [each.strip("\n") for each, _ in terminal.paragraphs(report, width)]
        start = next(number for number, each in enumerate(table) if each.startswith("HOSTS"))
        head, *rows = table[start : start + 1 + len(report["groups"])]
        assert max(map(len, [head, *rows])) <= width
        for row, group in zip(rows, report["groups"], strict=True):
            assert row.split()[:2] == [group["hosts"][0], group["status"]]
            assert row[head.index("RESULT") :].startswith(group["headline"].split()[0])


def test_hosts_with_the_same_trouble_are_grouped_whatever_their_processes():
    busy = {f"h{pid}": fleets.examined(lambda each, pid=pid: each.nvidia(T4).job(pid, "a", 15000)) for pid in (7, 8)}
    refused = "ssh: connect to host {} port 22: Connection refused"
    down = {name: {"msg": refused.format(name), "connection_lost": True} for name in "ab"}
    assert [each["hosts"] for each in fleets.report({**busy, **down})["groups"]] == [["a", "b"], ["h7", "h8"]]


@pytest.mark.parametrize(
    ("fail_on", "failures", "errors", "skipped"), [(None, 2, 1, 0), ("Warning", 3, 1, 0), ("never", 0, 0, 3)]
)
def test_junit_fails_the_hosts_that_fail_the_run(hosts, fail_on, failures, errors, skipped):
    report = fleets.report(hosts, failing=document.FAILING[Playbooks({"fail_on": fail_on}.get).fail_on])
    (suite,) = junitparser.JUnitXml.fromstring(junit.render(report).encode())
    declared = (suite.tests, suite.failures, suite.errors, suite.skipped)
    suite.update_statistics()
    assert declared == (suite.tests, suite.failures, suite.errors, suite.skipped) == (6, failures, errors, skipped)
    assert sum(each["fails_the_run"] for each in report["hosts"]) == failures + errors


@pytest.mark.parametrize("seed", range(30))
def test_any_text_can_be_written_and_steers_no_terminal(seed, tmp_path):
    pieces = [
        "<b>",
        "]]>",
        "&amp;",
        '"',
        "\x1b[2J",
        "\x00",
        "\r",
        "\u202e",
        "\udcff",
        "\uffff",
        "é",
        "{{ 1 }}",
        " ",
        "a",
    ]
    draw = random.Random(seed)
    name, message = ("x" + "".join(draw.choices(pieces, k=8)) for _ in range(2))
    report = fleets.report({name: {"msg": message}})
    for suffix in ("json", "xml", "html"):
        report_files.write(report, tmp_path / f"report.{suffix}")
    assert json.loads((tmp_path / "report.json").read_text()) == report
    ((case,),) = junitparser.JUnitXml.fromfile(str(tmp_path / "report.xml"))
    assert (case.name, case.result[0].message) == (report["hosts"][0]["name"], report["hosts"][0]["headline"])
    assert not re.search("[\x00\x1b\r\u202e]", text(report))


def test_markup_in_a_name_or_a_message_adds_no_element_to_the_page():
    def elements(word):
        return re.findall(r"<\w+| on\w+=[\"']", page.render(fleets.report({word: {"msg": word}})))

    assert elements("\"><img src=x onerror='alert(1)'></dd><script>") == elements("plain")


def test_a_long_name_without_spaces_still_shows_in_the_table():
    message = "/home/alice/miniconda3/envs/a-long-name-for-an-environment/bin/python is damaged"
    assert "/home/alice/miniconda3" in text(fleets.report({"a": {"msg": message}})).splitlines()[-2]


def test_the_json_keeps_its_published_keys(hosts):
    report = fleets.report(hosts)
    manual = (Path(__file__).parents[2] / "docs/reference/reports.md").read_text()
    host = report["hosts"][1]
    assert report["format"] == 1
    assert [key for key in (*report, *host, *host["system"], *host["findings"][0]) if f"`{key}`" not in manual] == []


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ("", []),
        ("out/", ["out/plan.json", "out/plan.xml", "out/plan.html"]),
        ("a.JSON, b.xml", ["a.JSON", "b.xml"]),
        (["a, b.html"], ["a, b.html"]),
    ],
)
def test_where_reports_go(given, names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    places = Playbooks({"report": given}.get).report
    assert list(report_files.at(places, "plan")) == [tmp_path / each for each in names]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"report": "fleet.pdf"}, "Name a .json, .xml or .html file"),
        ({"report": "html"}, "Name a .json, .xml or .html file"),
        ({"report": f"{__file__}/a.json"}, "is not a folder that you can write to"),
        ({"fail_on": "sometimes"}, "gpu_host_fail_on cannot be 'sometimes'"),
    ],
)
def test_bad_settings(given, message):
    with pytest.raises(StackError, match=message):
        getattr(Playbooks(given.get), *given)


def test_a_host_that_is_lost_in_a_loop_is_unreachable():
    lost = {"msg": "One or more items failed", "results": [{"failed": True, "msg": "reset", "connection_lost": True}]}
    assert fleets.report({"a": lost})["hosts"][0]["status"] == "unreachable"


def test_the_wording_of_a_failure_does_not_decide_its_status():
    assert fleets.report({"a": {"msg": "Unreachable: the mirror"}})["hosts"][0]["status"] == "failed"


def test_a_benchmark_that_skipped_every_card_has_not_passed():
    busy = {**fleets.card(), "status": "busy", "reason": "it has a job", "results": {}}
    hosts = {
        f"gpu-{number}": {"gpu_host_benchmark_result": fleets.timed(fleets.card(), tensorflow=f"2.{number}.0")}
        for number in range(4, 20)
    }
    report = fleets.report({**hosts, "busy": {"gpu_host_benchmark_result": fleets.timed(busy)}}, "benchmark")
    (suite,) = junitparser.JUnitXml.fromstring(junit.render(report).encode())
    assert [case.name for case in suite if case.is_skipped] == ["busy"]
    assert "it has a job" in text(report)
