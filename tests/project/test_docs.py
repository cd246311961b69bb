"""The code in the README and the docs runs, and prints what they show."""

import re
import runpy

import pytest
from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS = {"api.md": ["distributed", "lightgbm", "sklearn"], "myths.md": ["lightgbm"]}
BLOCK = re.compile(r"```python\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.S)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_code_prints_what_is_shown(page, tmp_path, monkeypatch, capsys):
    for package in NEEDS.get(page.name, []):
        pytest.importorskip(package)
    monkeypatch.chdir(tmp_path)
    names = {}
    for code, shown in BLOCK.findall(page.read_text("utf-8")):
        exec(code, names)
        assert capsys.readouterr().out == shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_what_they_name(page):
    for text, target, anchor in re.findall(r"\[([^\]]*)\]\(([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target
        assert path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [heading.lower().replace(" ", "-").replace("'", "") for heading in headings]
        if path.suffix == ".py" and text.startswith("`"):
            assert re.search(rf"(def|class) {text.strip('`')}\b", path.read_text("utf-8"))


def test_generated_files_are_up_to_date():
    for name, make in runpy.run_path(str(ROOT / "docs" / "generate.py"))["FILES"].items():
        assert (ROOT / "docs" / name).read_text("utf-8") == make(), "run python docs/generate.py"
