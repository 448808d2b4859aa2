"""A framework can be added from outside: its settings, its builds, a rule and its recipe are all in this file."""

import pytest

from plugins.module_utils._gpu_code.gpu_kernels import Kernels
from plugins.plugin_utils._base.refusal import RefusalError
from plugins.plugin_utils._catalog import rows
from plugins.plugin_utils._frameworks import registry
from plugins.plugin_utils._lock import file, following
from plugins.plugin_utils._plan import planner
from plugins.plugin_utils._settings.declaration import Setting, Settings
from plugins.plugin_utils._settings.framework_role import FrameworkRole
from plugins.plugin_utils._settings.kinds import choice
from plugins.plugin_utils._solver import environment_settings
from plugins.plugin_utils._solver.framework import Additions, Framework
from plugins.plugin_utils._solver.variants import Build
from plugins.plugin_utils._solver.wishes import Wish
from tests.lab import plans
from tests.lab.plan_matrix import facts

# Each release comes for these CUDAs, as PyTorch's do.
CUDAS = {"2.0.0": ["13.0", "12.6"], "1.0.0": ["11.8"]}
CODE = {"13.0": ["8.0", "9.0"], "12.6": ["7.0", "8.0"], "11.8": ["7.0", "8.0"]}


class ToyRole(FrameworkRole):
    prefix = "toy"
    precision = Setting(choice("auto", "fp8"), "V(fp8) needs release 2.", default="auto", planned=True)


def toy_precision(candidate):
    is_too_old = candidate.wish.options.get("precision") == "fp8" and candidate.build.version == "1.0.0"
    return "has no fp8" if is_too_old else None


class Toy(Framework):
    name, title, role, projects = "toy", "Toy", ToyRole, ("toy",)
    proof = "added two numbers"
    rules = (toy_precision,)

    def wishes(self):
        def begin(name, settings):
            return Wish(name, self, options={} if settings.precision == "auto" else {"precision": settings.precision})

        return environment_settings.wishes(self.settings.of(ToyRole), begin)

    def release_dates(self):
        return dict.fromkeys(CUDAS, "2026-01-01")

    def builds(self, wish, accelerator, arch, rocm):
        common = {"accelerator": accelerator, "project": "toy", "pythons": ["3.12"]}
        if accelerator != "cuda":
            return [Build(version=version, **common) for version in CUDAS if accelerator == "cpu"]
        return [
            Build(
                version=version,
                wheel_version=f"{version}+cu{cuda.replace('.', '')}",
                toolkit=rows.BundledCuda(f"cuda-{cuda}", cuda, "9.0", [], "this test", pip=["nvidia-toy-runtime"]),
                built_with_cuda=cuda,
                kernels=Kernels(CODE[cuda]),
                **common,
            )
            for version, cudas in CUDAS.items()
            for cuda in cudas
        ]

    def additions(self, choice):
        return Additions(variables={"TOY_HOME": "/tmp/toy"})


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(registry.FRAMEWORKS, "toy", Toy)


def asking(card, driver=None, role="site", **variables):
    variables = {"gpu_host_frameworks": ["tensorflow", "toy"], **variables}
    return registry.plan_request(Settings(variables.get), facts([card], driver=driver), role)


def test_it_is_planned_beside_tensorflow_on_one_driver():
    plan = planner.plan(asking("A100", toy_packages="rich"))
    (alone,) = planner.plan(asking("A100", toy_state="absent"))["environments"]
    tensorflow, toy = plan["environments"]
    assert tensorflow == alone
    assert (toy["name"], toy["framework"], toy["version"], toy["cuda"]) == ("toy", "toy", "2.0.0", "13.0")
    recipe = toy["internal"]["recipe"]
    assert recipe["pip"] == ["toy==2.0.0+cu130", "nvidia-toy-runtime", "rich"]
    assert (recipe["variables"], recipe["labels"]["framework"]) == ({"TOY_HOME": "/tmp/toy"}, "toy")
    assert "tensorflow" not in str(toy).lower()  # Nor any of TensorFlow's defects.
    assert "toy: Toy 2.0.0 is the newest release, of those graded native on this host." in plan["reasons"]


def test_its_needs_decide_the_driver_for_both():
    hopper = {"tensorflow_version": "2.18", "nvidia_driver_update": True}
    assert planner.plan(asking("H100", "550.127.05", **hopper, toy_state="absent"))["nvidia_driver"]["action"] == "keep"
    assert planner.plan(asking("H100", "550.127.05", **hopper))["nvidia_driver"]["branch"] == "580"


@pytest.mark.parametrize(("card", "driver"), [("V100", "550.127.05"), ("A100", "535.183.01")])
def test_the_card_and_the_driver_choose_among_the_variants_of_a_release(card, driver):
    (toy,) = planner.plan(asking(card, driver, role="toy"))["environments"]
    assert toy["requirements"][0] == "toy==2.0.0+cu126"


def test_its_rule_refuses_with_alternatives():
    with pytest.raises(RefusalError) as caught:
        planner.plan(asking("A100", toy_environments=[{"packages": "toy<2", "precision": "fp8"}]))
    refusal = caught.value
    assert (refusal.code, refusal.message) == (
        "toy-precision",
        "No Toy works for 'toy' on this host.\nToy 1.0.0 has no fp8.",
    )
    offers = [each["environments"][1] for each in refusal.alternatives]
    assert [(each["framework"], each["version"], each.get("precision")) for each in offers[:2]] == [
        ("toy", "2.0", "fp8"),
        ("toy", "<2", None),
    ]


def test_it_is_locked_and_installed_from_the_lock(tmp_path):
    file.write(tmp_path / "lock", plans.lock(asking("A100")))
    entries = file.read(tmp_path / "lock")
    assert list(following.follow(asking("A100"), entries, plans.HOST, "lock")[1]) == ["tensorflow", "toy"]
    with pytest.raises(RefusalError, match=r"Not locked: pip toy==1\.0\.0"):
        following.follow(asking("A100", toy_version="1.0"), entries, plans.HOST, "lock")
