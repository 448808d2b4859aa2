"""What is written twice, because Ansible wants it so, must agree."""

import importlib

import yaml

from plugins.module_utils._contracts.facts import FACT_KEYS
from plugins.plugin_utils._envs import conda_options
from plugins.plugin_utils._frameworks import questions
from plugins.plugin_utils._frameworks.registry import FRAMEWORKS
from tests.unit.planning import plan


def documented(module, section="DOCUMENTATION"):
    return yaml.safe_load(getattr(importlib.import_module(f"plugins.modules.{module}"), section))


def test_conda_env_documents_the_options_it_takes():
    assert {*documented("conda_env")["options"], "root", "shared_root"} == set(conda_options.OPTIONS)


def test_stack_plan_documents_what_it_takes_and_returns():
    options, returned = documented("stack_plan")["options"], documented("stack_plan", "RETURN")["plan"]["contains"]
    keys = {key for each in FRAMEWORKS.values() for key in each.role.environment_keys()}
    assert {*options, "catalog"} == set(questions.OPTIONS)
    assert set(options["environments"]["suboptions"]) == {"name", "framework", *keys}
    assert set(returned) == set(plan())
    assert set(returned["environments"]["contains"]) == set(plan()["environments"][0])


def test_the_planner_takes_every_documented_fact():
    assert set(documented("gpu_facts", "RETURN")["ansible_facts"]["contains"]["gpulab"]["contains"]) == set(FACT_KEYS)
