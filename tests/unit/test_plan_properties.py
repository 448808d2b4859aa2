import json
import random

import pytest

from plugins.plugin_utils._catalog.catalog import Catalog
from plugins.plugin_utils._inputs import versions
from plugins.plugin_utils._plan import planner
from plugins.plugin_utils._plan.refusal import RefusalError
from tests.lab.requests import random_request

SEEDS = range(300)


def outcome(request):
    try:
        return planner.plan(request)
    except RefusalError as refusal:
        return refusal


@pytest.fixture(scope="module")
def outcomes():
    requests = [random_request(random.Random(seed)) for seed in SEEDS]
    found = [(request, outcome(request)) for request in requests]
    assert 50 < sum(isinstance(result, dict) for _, result in found) < len(SEEDS) - 50
    return found


def test_every_alternative_plans(outcomes):
    offers = [
        (request, each)
        for request, result in outcomes
        if isinstance(result, RefusalError)
        for each in result.alternatives
    ]
    assert len(offers) > 50
    for request, alternative in offers:
        options = {key: value for key, value in alternative.items() if key != "summary"}
        assert planner.plan({**request, **options})["format"] == 1


def test_the_order_of_gpus_never_matters(outcomes):
    for request, result in outcomes:
        reversed_host = {**request["host"], "gpus": request["host"]["gpus"][::-1]}
        assert str(outcome({**request, "host": reversed_host})) == str(result)


def test_every_plan_fits_its_host_and_its_wishes(outcomes):
    """Checked from the catalog's rows, without the rules' code."""
    catalog = Catalog.load()
    for request, plan in (pair for pair in outcomes if isinstance(pair[1], dict)):
        json.dumps(plan)
        host = request["host"]
        for wish, chosen in zip(request["environments"], plan["environments"], strict=True):
            release = catalog.tensorflow[chosen["tensorflow"]]
            assert wish["version"] in ("auto", versions.series(release.version))
            assert wish["python"] in ("auto", chosen["python"])
            assert wish["accelerator"] in ("auto", chosen["accelerator"])
            assert chosen["python"] in release.python
            assert host["arch"] in release.machines
            assert host["arch"] != "x86_64" or "avx" in host["cpu_flags"]
            assert chosen["grade"] == "native" or plan["warnings"]
            for gpu in chosen["gpus"] if chosen["accelerator"] == "cuda" else []:
                capability = catalog.gpus[gpu["pci_id"]].capability
                need, driver = catalog.architecture(capability), plan["nvidia_driver"]
                assert float(capability) >= float(release.machine_code[0])
                assert float(capability) >= 7.5 or versions.key(chosen["cudnn"]) < (9, 11)
                assert versions.matches(chosen["cuda"], need.cuda)
                assert versions.matches(driver["branch"], need.drivers)
                assert driver["flavor"] in need.flavors
                assert int(driver["branch"]) >= versions.key(catalog.cuda[chosen["cuda"]].minimum_driver)[0]
