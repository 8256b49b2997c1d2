"""The tutorials, the notebooks and the gallery are run, not only read."""

import re
import shlex
import shutil
import subprocess
import sys

import nbclient
import nbformat
import pytest
from conftest import BINARY, ROOT, blocks


def test_the_tutorial_works_and_both_languages_teach_the_same(tm, tmp_path):
    english, korean = blocks("tutorial.md"), blocks("tutorial.ko.md")
    assert english == [(kind, text.replace(" --lang ko", "")) for kind, text in korean]
    printed = ""
    for kind, text in korean:
        if kind == "python":
            (tmp_path / text.split()[1]).write_text(text, encoding="utf-8")
        for command in re.findall(r"^trustmarket (.*)", text, re.MULTILINE):
            printed += tm(*shlex.split(command), timeout=600).stdout
    for earlier in ("my_buyer", "wiser", "my_shop"):
        assert re.search(
            rf"^수업에서: [^\n]*?\]\. {earlier}\.py\([^\n.]*\.?[^\n.]*차이\)[^\n]*?보다 낫습니다", printed, re.MULTILINE
        ), earlier


@pytest.mark.parametrize("name", ["rehearsal", "homework", "discussion"])
def test_the_notebook_runs_and_shows_charts(name, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "strategies", tmp_path / "strategies")
    (tmp_path / "notebooks").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    notebook = nbformat.read(ROOT / f"notebooks/{name}.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path / "notebooks", timeout=900)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", ()) for output in outputs) >= 2


def test_the_gallery_is_current():
    done = subprocess.run(
        [sys.executable, ROOT / "scripts/gallery.py", "--check", "--binary", BINARY], capture_output=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_link_in_the_docs_leads_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("results/gallery/*.md")]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 20 and [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
