"""Random but plausible requests to the planner."""

from plugins.plugin_utils._catalog.catalog import Catalog
from plugins.plugin_utils._formats import versions
from plugins.plugin_utils._frameworks.registry import FRAMEWORKS
from plugins.plugin_utils._frameworks.tensorflow.tables import TensorFlowTables

CATALOG = Catalog.load()
TABLES = CATALOG.of(TensorFlowTables)
_CARDS = sorted(CATALOG.gpus)
SERIES = {name: sorted({*map(versions.series, each(CATALOG).release_dates())}) for name, each in FRAMEWORKS.items()}
_PYTHONS = sorted({python for release in TABLES.newest_first for python in release.python})


def random_request(rng):
    def mostly(usual, *others):
        return usual if rng.random() < 0.75 else rng.choice(others)

    def environment(number, framework):
        return {
            "name": f"env{number}",
            "framework": framework,
            "version": rng.choice(["auto", rng.choice(SERIES[framework])]),
            "python": mostly("auto", *_PYTHONS),
            "accelerator": mostly("auto", "cpu", "cuda"),
            **({"runtime": mostly("native", "container")} if framework == "tensorflow" else {}),
        }

    branch = rng.choice([None, *CATALOG.drivers])
    models = rng.sample(_CARDS, 2)
    return {
        "host": {
            "os": rng.choice(sorted(CATALOG.systems)),
            "arch": mostly("x86_64", "x86_64", "aarch64"),
            "cpu_flags": mostly(["avx"], ["avx"], ["sse2"]),
            "gpus": [{"pci_id": mostly(*models), "address": f"0000:0{bus}:00.0"} for bus in range(rng.randrange(4))],
            "nvidia_driver": branch and {"version": f"{branch}.99.01", "flavor": CATALOG.drivers[branch].flavors[0]},
        },
        "environments": [environment(each, rng.choice(["tensorflow", *SERIES])) for each in range(mostly(1, 2, 3))],
        "nvidia_driver_branch": mostly("auto", "keep", "keep", "keep", *CATALOG.drivers),
    }
