"""The hooks that run whenever an environment's Python starts, in real interpreters."""

import json
import random
import subprocess
import sys
import venv

import pytest

from plugins.module_utils._envs import activation, finishing
from plugins.module_utils._envs.generation import Generation
from plugins.module_utils._envs.layout import Layout
from plugins.module_utils._envs.recipe import Recipe
from plugins.module_utils._frameworks import known_frameworks
from plugins.module_utils._frameworks.jax.on_host import JaxOnHost

SHOW = "import json, os; print(json.dumps(dict(os.environ)))"


@pytest.fixture
def environment(tmp_path):
    def make(name, cuda=False, **variables):
        """Its tensorflow only tells what it found when it was imported."""
        target = Generation(Layout(tmp_path), name, 1)
        venv.create(target.prefix, symlinks=True)
        (target.site_packages / "tensorflow.py").write_text("import os\nFLAGS = os.environ.get('XLA_FLAGS')\n")
        for folder in ["nvidia/cuda_nvcc", "nvidia/cudnn/lib"] * cuda:
            (target.site_packages / folder).mkdir(parents=True)
        if cuda:
            (target.site_packages / "nvidia/cudnn/lib/libcudnn.so.9").touch()
        finishing.install_startup(target, Recipe(variables=variables, preload=["libcudnn.so.*"] * cuda))
        return str(target.python)

    return make


def run(python, code, *arguments, stdin="", **env):
    command = [python, "-c", code, *arguments]
    done = subprocess.run(command, env={"PATH": "/bin", **env}, input=stdin, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout.strip()


def as_child(python, code, first="pass"):
    return f"import os, subprocess; {first}; subprocess.run([{python!r}, '-c', {code!r}])"


def test_variables_that_python_reads_at_its_start_take_effect(environment, tmp_path):
    (tmp_path / "labkit.py").write_text("NAME = 'labkit'")
    python = environment("a", PYTHONHASHSEED="7", PYTHONPATH=str(tmp_path))
    code = "import labkit, sys; print(labkit.NAME, hash('a'), sys.argv[1:], sys.stdin.read())"
    seeded = run(sys.executable, "print(hash('a'))", PYTHONHASHSEED="7")
    assert run(python, code, "", "a b", stdin="piped") == f"labkit {seeded} ['', 'a b'] piped"
    assert run(python, "print(hash('a'))", PYTHONHASHSEED="8") != seeded


def test_a_job_that_adds_the_packages_later_is_not_started_again(environment, tmp_path):
    environment("a", PYTHONHASHSEED="7")
    (site,) = tmp_path.glob("generations/a/1/lib/*/site-packages")
    assert run(sys.executable, f"print('once', flush=True); import site; site.addsitedir({str(site)!r})") == "once"


def test_any_value_survives_an_ascii_locale(environment):
    python = environment("a", NAME="Zoë 数", LATER="set")
    code = "import os; print(os.environb[b'NAME'].hex(), os.environ['LATER'])"
    assert run(python, code, LC_ALL="C", PYTHONUTF8="0") == f"{'Zoë 数'.encode().hex()} set"


def test_looking_for_tensorflow_changes_nothing_and_importing_it_prepares_it(environment):
    python = environment("a", cuda=True)
    look = "import importlib.util, sys; assert importlib.util.find_spec('tensorflow')"
    loaded = "; assert not sys.modules['_gpulab_startup'].PRELOAD_ERRORS; "
    assert json.loads(run(python, look + loaded + SHOW)) == json.loads(run(python, SHOW))
    assert "/a/1/lib/" in run(python, f"{look}; import tensorflow; print(tensorflow.FLAGS)")


def test_the_hook_waits_for_the_environments_own_framework(tmp_path, monkeypatch):
    monkeypatch.setitem(known_frameworks.BY_NAME, "toy", type("Toy", (JaxOnHost,), {"module": "toy"})())
    target = Generation(Layout(tmp_path), "a", 1)
    venv.create(target.prefix, symlinks=True)
    (target.site_packages / "nvidia/cuda_nvcc").mkdir(parents=True)
    for module in ("tensorflow", "toy"):
        (target.site_packages / f"{module}.py").write_text("import os\nprint('XLA_FLAGS' in os.environ)\n")
    finishing.install_startup(target, Recipe(labels={"framework": "toy"}))
    assert run(target.python, "import tensorflow, toy").split() == ["False", "True"]


def test_one_environments_settings_never_reach_another(environment):
    parent, child = environment("a", cuda=True, TF_USE_LEGACY_KERAS="1", BOTH="a"), environment("b", True, BOTH="b")
    code, given = f"import tensorflow; {SHOW}", {"XLA_FLAGS": "--mine"}
    alone = json.loads(run(child, code, **given))
    assert json.loads(run(parent, as_child(child, code, "import tensorflow"), **given)) == alone
    assert (alone["BOTH"], alone["XLA_FLAGS"].split()[0]) == ("b", "--mine")


def test_what_a_job_sets_itself_reaches_its_children(environment):
    parent, child = environment("a", cuda=True, THREADS="1"), environment("b", THREADS="2")
    own = "import tensorflow; os.environ.update(THREADS='9', PATH='/mine:' + os.environ['PATH'])"
    seen = json.loads(run(parent, as_child(child, SHOW, own)))
    assert (seen["THREADS"], seen["PATH"]) == ("9", "/mine:/bin")


def test_a_jobs_cards_are_never_widened(environment):
    parent, child = environment("a", CUDA_VISIBLE_DEVICES="0"), environment("b")
    assert json.loads(run(parent, as_child(child, SHOW)))["CUDA_VISIBLE_DEVICES"] == "0"


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_activation_keeps_any_value_as_text_and_deactivation_restores(tmp_path, shell):
    draw = random.Random(4)
    pieces = ["'", '"', "$(touch ran)", "`touch ran`", "\\", "\n", " ", "é", "$HOME", "*", ";", "!", "a"]
    variables = {f"V{number}": "'" + "".join(draw.choices(pieces, k=number % 7)) for number in range(60)}
    state, start, end = activation.files(tmp_path, variables).values()
    show = f"{sys.executable} -c '{SHOW}'\n"
    script = f"export V1=mine\n{show}{start}{show}{end}{show}"
    lines = subprocess.check_output([shell, "-c", script], cwd=tmp_path, text=True).splitlines()
    before, active, after = ({k: v for k, v in json.loads(each).items() if k in variables} for each in lines)
    assert (json.loads(state), active, after) == ({"env_vars": {}}, variables, before)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("pip", "shown"), [(["nvidia_cuda_nvcc_cu12>=12.6.85"], True), (["pandas"], False)])
def test_xla_is_shown_a_ptxas_that_goes_on_top_of_an_image_after_the_hook(tmp_path, pip, shown):
    target = Generation(Layout(tmp_path), "a", 1)
    venv.create(target.prefix, symlinks=True)
    (target.site_packages / "tensorflow.py").write_text("import os\nprint(os.environ.get('XLA_FLAGS'))\n")
    finishing.install_startup(target, Recipe(image="tensorflow/tensorflow:2.19.0-gpu", pip=pip))
    flag = f"--xla_gpu_cuda_data_dir={target.site_packages}/nvidia/cuda_nvcc"
    assert run(target.python, "import tensorflow") == (flag if shown else "None")
