"""The documentation as Ansible's own tools read it."""

import json
import re
from urllib.parse import unquote, urlsplit

import pytest

from tests.lab.collection import call
from tools.bootstrap import CHECKOUT
from tools.docs import website

PUBLIC_MODULES = {"conda_env", "gpu_facts", "stack_plan"}


def test_antsibull_finds_no_fault(installed):
    command = ["antsibull-docs", "lint-collection-docs", "--plugin-docs", "--validate-collection-refs=self", "."]
    call(*command, cwd=installed.folder, controller=website.environment(), env=installed.variables).succeeded()


def test_ansible_docs_list_tells_the_public_modules_from_the_private(installed):
    env = {**installed.variables, "PYTHONWARNINGS": "ignore"}
    run = call("ansible-doc", "--list", "--json", "gpulab.stack", cwd=installed.collections, env=env).succeeded()
    offered = {name for name, summary in json.loads(run.output).items() if not summary.startswith("Private.")}
    assert offered == {f"gpulab.stack.{name}" for name in PUBLIC_MODULES}


def test_the_sidebar_follows_the_manuals_folders_and_the_readmes_order(tmp_path):
    for name in ("docs/how-to/unnamed.md", "docs/how-to/z.md", "docs/how-to/a.md", "docs/tutorial.md"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "README.md").write_text("[1](docs/tutorial.md) [2](docs/how-to/z.md#top) [3](docs/how-to/a.md)")
    assert re.findall(r"(?:caption: |^docs/)(.+)", website.navigation(tmp_path), re.MULTILINE)[:6] == [
        *("Manual", "tutorial.md"),
        *("How-to", "how-to/z.md", "how-to/a.md", "how-to/unnamed.md"),
    ]


@pytest.mark.slow
def test_the_website_has_the_manual_and_the_public_reference_and_no_dead_link(tmp_path):
    call("python", "tools/check.py", "website", tmp_path, cwd=CHECKOUT).succeeded()
    pages = {page: page.read_text() for page in tmp_path.rglob("*.html")}
    assert {tmp_path / each.relative_to(CHECKOUT).with_suffix(".html") for each in CHECKOUT.glob("docs/**/*.md")} <= {
        *pages
    }
    assert {each.stem.removesuffix("_module") for each in tmp_path.glob("*/*_module.html")} == PUBLIC_MODULES
    assert len([*tmp_path.glob("*/*_role.html")]) == len([*CHECKOUT.glob("roles/*")])
    dead = set()
    for page, text in pages.items():
        for link in map(urlsplit, set(re.findall(r'(?:href|src)="(?!\w+:)([^"]+)"', text))):
            target = (page.parent / unquote(link.path)).resolve() if link.path else page
            if not target.exists() or (link.fragment and f'id="{link.fragment}"' not in pages[target]):
                dead.add(f"{page.relative_to(tmp_path)}: {link.geturl()}")
    assert sorted(dead) == []
