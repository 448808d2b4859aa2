"""The scrubber on made-up names, and records of made-up hosts that must replay after it."""

import copy
import ipaddress
import json
import random
import re
import string
import uuid

import pytest
import yaml

from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._record import identity, readings
from plugins.plugin_utils._formats import requirements
from plugins.plugin_utils._record import assembling, recorded_settings, replay
from plugins.plugin_utils._record.scrub import Scrubber
from tests.lab import fleets, record
from tests.lab.hardware import K80, MI300X, RECORDED, RX_7900_XTX, RYZEN_GRAPHICS, T4, V100

SURROUNDINGS = ("{}", "at {}.", "'{}'", "({})", "x={},y", "a\n{}\nb", "[{}]", "é {}: no")
NOBODY = {"hosts": [], "domains": [], "homes": {}, "serials": []}


def word(draw):
    return "".join(draw.choices(string.ascii_lowercase, k=draw.randint(7, 12)))


def scrubbed(value, scrubber=None):
    scrubber = scrubber or Scrubber()
    scrubber.study(value)
    return scrubber.scrubbed(value)


def planted(draw, scrubber):
    """Pairs of a text and the part of it that must go."""
    user, stranger, host, domain, secret, other = (word(draw) for _ in range(6))
    scrubber.user(user, f"/nfs/{other}/{user}")
    scrubber.machine(f"{host}.{domain}.edu")
    scrubber.secret(f"{secret}+/=")
    card, machine = uuid.UUID(int=draw.getrandbits(128)), f"{draw.getrandbits(128):032x}"
    four, six = ipaddress.IPv4Address(draw.getrandbits(32)), ipaddress.IPv6Address(0x2001 << 112 | draw.getrandbits(64))
    mac, serial = ":".join(f"{draw.getrandbits(8):02x}" for _ in range(6)), draw.getrandbits(44)
    return [
        *((form.format(user), user) for form in ("{}", "/data/{}/env", "{}_env", "{}2", "~{}/bin")),
        (f"/nfs/{other}/{user}/venv", other),
        (f"/home/{stranger}/venv/bin/python", stranger),
        (f"process 7 ('{other} x', of {stranger}) has /dev/nvidia0 open", other),
        *((each, host) for each in (host, host.upper(), f"{host}.{domain}.edu", f"verified-{host}.json")),
        (f"{other}.{domain}.edu", other),
        (f"{other}@{stranger}.org", other),
        (f"{secret}+/=", secret),
        *((f"https://{other}:p@ss{secret}@{stranger}.org:8443/a", each) for each in (other, secret, stranger)),
        (f"https://{stranger}.org/t/{other}/x?token={secret}", other),
        (f"https://bob:{other}@developer.download.nvidia.com/x?token={other}", other),
        (f"git+ssh://git@{stranger}.org/{other}.git", other),
        *((f"{prefix}{card}", str(card)[:8]) for prefix in ("", "GPU-", "MIG-")),
        (f"GPU-{machine[:8]}", machine[:8]),
        (f"GPU-{machine[:16]}", machine[:16]),
        (f"/var/log/journal/{machine}", machine),
        (f"docker-{machine * 2}.scope", machine),
        *((form.format(four), str(four)) for form in ("{}", "{}:22", "http://{}/a", "addr={}")),
        *((form.format(six), str(six)) for form in ("{}", "http://[{}]:80/a")),
        (mac, mac),
        *((form.format(other), other) for form in ("HF_TOKEN={}", "'api_key': '{}'", "--password={}")),
        (f"NVRM: GPU Board Serial Number: {serial}", str(serial)),
        (f"NVRM: Xid (PCI:0000:01:00): 31, pid=7, name={other}, Ch 08", other),
        (f"amdgpu:  in process {other} pid 7 thread {other}:cs0 pid 8", other),
    ]


@pytest.mark.parametrize("seed", range(30))
def test_nothing_planted_is_left_and_equal_texts_stay_equal(seed):
    draw, scrubber = random.Random(seed), Scrubber()
    pairs = [(draw.choice(SURROUNDINGS).format(text), part) for text, part in planted(draw, scrubber)]
    texts = [text for text, _ in pairs]
    given = {"log": texts, "again": [{"deep": texts}], "load_errors": {f"/{text}": 1 for text in texts[:5]}}
    before = copy.deepcopy(given)
    result = scrubbed(given, scrubber)
    assert [(text, left) for (text, part), left in zip(pairs, result["log"], strict=True) if part in left.lower()] == []
    assert result["again"] == [{"deep": result["log"]}]
    assert pairs[0][1] not in json.dumps(result)
    assert given == before


@pytest.mark.parametrize("seed", range(10))
def test_different_things_stay_different(seed):
    draw = random.Random(seed)
    forms = ("/home/{}/env", "https://{}.org/", "https://mirror.org/{}", "pid=1, name={}")
    texts = [form.format(word(draw)) for form in forms for _ in range(15)]
    texts += [f"GPU-{uuid.UUID(int=draw.getrandbits(128))}" for _ in range(15)]
    assert len(set(scrubbed(texts))) == len(texts)


@pytest.mark.parametrize("seed", range(10))
def test_any_name_and_any_text_are_taken(seed):
    draw, scrubber = random.Random(seed), Scrubber()
    pieces = [*"/.:@-_()[]\\*+?|$^ \n'\"İß0a", "://", "GPU-", "/home/", "::", "pid=1, name=", "serial: ", "10.0."]
    texts = ["".join(draw.choices(pieces, k=draw.randint(0, 12))) for _ in range(200)]
    for teach in (scrubber.user, scrubber.machine, scrubber.domain, scrubber.secret, scrubber.folders):
        for text in draw.sample(texts, 10):
            teach(text)
    result = scrubbed({"log": texts, "pid": 7, "sound": True, "none": None}, scrubber)
    assert {**result, "log": len(result["log"])} == {"log": 200, "pid": 7, "sound": True, "none": None}


@pytest.mark.parametrize(
    "text",
    [
        "0000:01:00.0 and 00000000:3B:00.0, 10de:2204, at 12:30:45.123",
        "nvidia-curand-cu12==10.3.5.147, nvidia-cudnn-cu12>=9.3.0.75,<9.11.0.98",
        "nvidia-curand-cu12 10.3.5.147 and libcudnn.so.9.3.0.75",
        "Video BIOS: 94.02.42.00.01, driver 580.82.07",
        "std::bad_alloc in tensorflow::Add, ::abs, memcpy@GLIBC_2.14",
        "https://developer.download.nvidia.com/compute/cuda/repos/ubuntu2404/x86_64",
        f"tensorflow/tensorflow@sha256:{'ab' * 32}, key {'A1' * 20}, GPU-{'0' * 16}",
    ],
)
def test_what_only_looks_like_an_address_or_an_id_stays(text):
    assert scrubbed(text) == text


def test_a_version_that_the_record_names_is_no_address():
    given = {"kernel": "5.15.167.4-microsoft", "version": "10.3.5.147", "log": "5.15.167.4 and 10.3.5.147"}
    assert scrubbed(given) == given


def gathered(patient, **given):
    facts, root = patient.facts(), Sysroot(patient.hardware.root)
    parts = {
        "facts": facts,
        "settings": given,
        "requirement_files": recorded_settings.requirement_files(given, requirements.open_local),
        "locked": None,
        "verification": {"checks": []},
        "doctor": {"evidence": patient.case().evidence, "excluded": []},
        "files": readings.files(root),
        "smi": readings.smi_answers(root, facts),
    }
    return json.loads(json.dumps({**parts, "planning": replay.planning(parts)}))


@pytest.fixture
def replayed(tmp_path, hardware):
    def compare(made):
        (tmp_path / "record.json").write_text(json.dumps(made))
        hardware.root.rename(tmp_path / word(random))
        return record.compare(tmp_path / "record.json", type(hardware)(hardware.root))

    return compare


def busy(patient):
    variables = {"LD_LIBRARY_PATH": "/srv/moonshot/lib:/usr/local/cuda-11.8/lib64"}
    patient.nvidia(V100).job(77, "/home/carol/moonshot.py", 16000, 12).tensorflow(variables=variables)
    patient.fails("OUT_OF_MEMORY in /srv/moonshot/lib/libcudnn.so.8")


def beside_an_igpu(patient):
    patient.amd(RYZEN_GRAPHICS, RX_7900_XTX).tensorflow("2.16.1", "rocm").dies("was killed by SIGSEGV")


@pytest.mark.parametrize(
    "fit",
    [
        *(fleets.healthy, fleets.mismatched, fleets.about_to_break, busy, beside_an_igpu),
        lambda patient: patient,
        lambda patient: patient.nvidia(K80, loaded=False),
        lambda patient: patient.nvidia(T4, version="470.256.02", flavor="proprietary"),
        lambda patient: patient.amd(MI300X),
    ],
)
def test_a_scrubbed_host_replays_also_with_names_that_mean_something_else(patient, replayed, fit):
    fit(patient)
    homes = {name: f"/home/{name}" for name in ("ubuntu", "nvidia", "pat", "max", "avx", "native")}
    made = assembling.build(gathered(patient), {**NOBODY, "hosts": ["h100", "cuda", "keep"], "homes": homes}, None)
    assert not re.search("alice|carol|moonshot", json.dumps(made))
    assert replayed(made) == ["detection", "planning", "doctor"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda made: made["facts"]["gpus"][0].update(memory_mb=1),
        lambda made: made["planning"]["plan"]["environments"][0].update(version="2.1.0"),
        lambda made: made["doctor"]["diagnosis"]["findings"].clear(),
    ],
)
def test_a_replay_notices_another_outcome(patient, replayed, spoil):
    busy(patient)
    made = assembling.build(gathered(patient), NOBODY, None)
    spoil(made)
    with pytest.raises(AssertionError):
        replayed(made)


@pytest.mark.parametrize(
    "given",
    [
        {"tensorflow_variables": {"TOKEN": "hunter2hunter2", "PIN": 4711}},
        {"tensorflow_variables": "{TOKEN: hunter2hunter2, PIN: 4711}"},
        {"tensorflow_variables": "TOKEN=hunter2hunter2"},
        {"tensorflow_variables": {"TOKEN": ["hunter2hunter2"]}},
        {"tensorflow_environments": {"name": "a", "variables": {"TOKEN": "hunter2hunter2"}}},
        {"tensorflow_environments": "[{name: a, variables: {PIN: 4711}}, b]"},
        {"tensorflow_environments": "[{name: a, variables: {PIN: 4711}"},
        {"tensorflow_environments": [{"name": "a", "varibles": {"PIN": 4711}}]},
        {"tensorflow_packages": ["own @ git+https://bob:hunter2hunter2@git.example.org/own.git"]},
    ],
)
def test_a_secret_goes_however_it_was_given(patient, given):
    assert not re.search(r"hunter2|\b4711\b", json.dumps(assembling.build(gathered(patient, **given), NOBODY, None)))


def test_the_users_test_its_output_and_a_plain_environments_variables_go(patient):
    given = gathered(patient, tensorflow_test_command="login hunter2")
    check = {"log": "bad key moonshot-4711\nhunter2", "acceptance": {"test": "failed", "test_log": "hunter2\n"}}
    plain = {"conda_env_environments": ["a", {"name": "b", "variables": {"KEY": "moonshot-4711"}}]}
    secrets = recorded_settings.plain_variables(plain.get)
    made = assembling.build({**given, "verification": {"checks": [check]}}, NOBODY, None, secrets)
    assert (re.search("hunter2|moonshot", json.dumps(made)), made["replays"]["planning"]) == (None, True)


def test_requirement_files_travel_without_their_comments(patient, replayed, tmp_path):
    folder = tmp_path / "carol"
    folder.mkdir()
    (folder / "all.txt").write_text("-r more.txt  # hunter2\nown @ https://wheels.example.org/own-1-py3-none-any.whl\n")
    (folder / "more.txt").write_text("tensorflow==2.15.1\n")
    given = gathered(patient, tensorflow_requirements_file=str(folder / "all.txt"))
    made = assembling.build(given, {**NOBODY, "homes": {"carol": str(folder)}}, None)
    assert not re.search("hunter2|carol|example.org", json.dumps(made))
    assert made["planning"]["plan"]["environments"][0]["tensorflow"] == "2.15.1"
    assert "planning" in replayed(made)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "r.txt",
            (
                "-i https://pypi.tuna.tsinghua.edu.cn/simple --trusted-host carol.lan\n-e .\ntensorflow==${RELEASE}\n"
                "own @ git+https://${WHO}@git.example.org/own\nsix @ file:///tmp/bld/rattler-build_six_1750000000/work"
            ),
        ),
        (
            "environment.yml",
            (
                "name: carol\nprefix: /data/carol\nvariables: {WANDB: hunter2hunter2}\n"
                "dependencies: [cudnn=8.1.0.77, opencv=4.5.3.56, {pip: [tensorflow==2.15.1]}]  # hunter2"
            ),
        ),
        ("list.txt", "# packages in environment at /data/carol:\npython 3.10.4 h1\ntensorflow 2.15.1 pypi_0 pypi"),
        ("list.txt", "@EXPLICIT\nhttps://conda.example.org/t/hunter2/linux-64/tensorflow-2.15.1-py310_0.conda"),
        (
            "pyproject.toml",
            (
                '[tool.poetry]\ndescription = "carol #1"\nauthors = ["Carol <c@example.org>"]\n'
                'dependencies = {tensorflow = "2.15.1", opencv-python = "^4.7.0.72", own.git = "https://example.org/a"}\n'
                'source = [{name = "a", url = "https://download.pytorch.org/whl/cpu"}]\n[tool.own]\nkey = "hunter2"'
            ),
        ),
    ],
)
def test_every_kind_of_file_is_scrubbed_and_replays(patient, tmp_path, monkeypatch, name, text):
    (tmp_path / name).write_text(text, encoding="utf-16")
    with monkeypatch.context() as at_the_site:
        at_the_site.setenv("RELEASE", "2.15.1")
        at_the_site.setenv("WHO", "hunter2")
        given = gathered(patient, tensorflow_requirements_file=str(tmp_path / name))
        whole = [{**given["requirement_files"][0], "text": text}]
        given["planning"] = replay.planning({**given, "requirement_files": whole})
    given["files"]["/proc/cmdline"] = {"text": "key hunter2hunter2" if "WANDB" in text else ""}
    made = assembling.build(given, NOBODY, None)
    assert not re.search("(?i)hunter2|carol|example.org", json.dumps(made))
    assert (made["planning"]["plan"]["environments"][0]["tensorflow"], made["replays"]["planning"]) == ("2.15.1", True)


def test_a_file_that_cannot_be_parsed_is_not_recorded(patient, tmp_path):
    (tmp_path / "e.yml").write_text("variables: {A: hunter2\ndependencies: [")
    made = assembling.build(gathered(patient, tensorflow_requirements_file=str(tmp_path / "e.yml")), NOBODY, None)
    assert ("hunter2" in json.dumps(made), made["replays"]["planning"]) == (False, True)


def test_a_record_says_so_where_its_plan_does_not_follow_from_it(patient):
    stale = {"refusal": {"code": "lock-stale", "message": "The lock is stale.", "alternatives": []}}
    made = assembling.build({**gathered(patient), "planning": stale}, NOBODY, None)
    assert (made["replays"], made["planning"]) == ({"planning": False, "doctor": True}, stale)


def test_a_crash_of_the_doctor_is_recorded_and_comes_again_in_the_replay(patient, replayed):
    given = gathered(patient.nvidia(T4))
    del given["doctor"]["evidence"]["vitals"]
    made = assembling.build(given, NOBODY, None)
    assert made["doctor"]["diagnosis"] == {"error": "KeyError: 'vitals'"}
    with pytest.raises(KeyError, match="vitals"):
        replayed(made)


@pytest.mark.parametrize(
    "files",
    [
        {"/../outside": {"text": ""}},
        {"/sys/a": {"link": "/tmp"}, "/sys/a/outside": {"text": ""}},
        {"/sys/a": {"link": "/tmp/outside"}, "//sys/a": {"text": ""}},
        {"/usr/bin": {"link": "/tmp"}},
    ],
)
def test_a_record_cannot_write_outside_its_tree(tmp_path, files):
    (tmp_path / "record.json").write_text(json.dumps({"format": 1, "files": files}))
    with pytest.raises(AssertionError, match=r"outside its tree|stray link"):
        record.load(tmp_path / "record.json")


def test_a_host_tells_its_names_and_people_but_not_its_services(hardware):
    hardware.write("etc/passwd", "daemon:x:1:1::/usr/sbin:/bin/false\ncarol:x:1000:1000::/nfs/c:/bin/sh\n+\n")
    hardware.write("etc/hostname", "node7\n")
    hardware.write("etc/hosts", "127.0.0.1 localhost\n192.0.2.7 node7.lab.example.org node7 # ours\n")
    hardware.write("etc/resolv.conf", "search example.org example.net\n")
    hardware.write("sys/class/dmi/id/product_serial", "J7X22K1\n")
    hardware.write("sys/class/dmi/id/board_serial", "Not Specified\n")
    told = identity.describe(Sysroot(hardware.root), ["no such user"])
    assert (told["homes"]["carol"], "daemon" in told["homes"]) == ("/nfs/c", False)
    assert told["hosts"][1:] == ["node7", "node7.lab.example.org", "node7"]
    assert (told["domains"], told["serials"]) == (["example.org", "example.net"], ["J7X22K1"])


def test_every_recorded_setting_is_a_variable_of_a_role():
    files = RECORDED.parents[1].glob("roles/*/defaults/main.yml")
    assert set(recorded_settings.NAMES) <= {name for file in files for name in yaml.safe_load(file.read_text())}
