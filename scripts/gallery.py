"""Makes results/gallery again: the class report, each study's report and verdict, and a picture of each."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GALLERY = ROOT / "results/gallery"
CLASS_CHARTS = ["rise-and-fall", "round-0-prices"]
# The lecture's discussion questions come first.
DISCUSSION = ["milking", "cold-start", "monoculture", "blame"]
SECOND_CHARTS = {"milking": "remedies", "cold-start": "what-helps", "blame": "lecture"}


def study_section(study: Path) -> tuple[list[str], dict[str, bytes]]:
    """Its paragraphs of the index, and its files."""
    verdict = json.loads((study / "verdict.json").read_text(encoding="utf-8"))
    if not verdict["answer_as_written"]:
        sys.exit(f"the answer of {study.name} was written for other verdicts")
    slide = f"charts/{verdict['chart']}"
    pictures = [f"{slide}.png"]
    if study.name in SECOND_CHARTS:
        pictures.append(f"charts/{SECOND_CHARTS[study.name]}.png")
    names = ["report.html", "verdict.json", f"{slide}.svg", *pictures]
    paragraphs = [
        f"## {verdict['question']}",
        verdict["answer"],
        *(f"![{Path(picture).stem}]({study.name}/{picture})" for picture in pictures),
        f"[`study {study.name}`]({study.name}/report.html), on {verdict['seeds']} seeds:",
        (study / "report.md").read_text(encoding="utf-8").split("\n\n")[1],
    ]
    return paragraphs, {f"{study.name}/{name}": (study / name).read_bytes() for name in names}


def make(command: list[str], scratch: Path) -> dict[str, bytes]:
    """Each file of the gallery, by its path there."""
    for job, folder in (("run", "class"), ("study", "studies")):
        subprocess.run([*command, job, "--out", scratch / folder], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    files = {"class/report.html": (scratch / "class/report.html").read_bytes()}
    files |= {f"class/{name}.png": (scratch / f"class/charts/{name}.png").read_bytes() for name in CLASS_CHARTS}
    index = [
        "# Gallery",
        "`python scripts/gallery.py` makes this folder, and a test fails when it is stale. Open a report in a browser.",
    ]
    others = sorted(path.stem for path in (ROOT / "configs/studies").iterdir() if path.stem not in DISCUSSION)
    for name in DISCUSSION + others:
        paragraphs, study_files = study_section(scratch / "studies" / name)
        index += paragraphs
        files |= study_files
    index += ["## The default class", "[`run`](class/report.html)"]
    index += [f"![{name}](class/{name}.png)" for name in CLASS_CHARTS]
    return files | {"README.md": ("\n\n".join(index) + "\n").encode()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if the gallery is stale")
    parser.add_argument("--binary", help="use this binary, and do not build one")
    parser.add_argument("--new-criteria", action="store_true", help="record changed criteria, and do not fail on them")
    options = parser.parse_args()
    command = [options.binary] if options.binary else ["cargo", "run", "--release", "--"]
    with tempfile.TemporaryDirectory() as folder:
        # The kept verdicts go along, so that a change of criteria is noticed.
        for kept in GALLERY.glob("*/verdict.json"):
            earlier = Path(folder, "studies", kept.parent.name)
            earlier.mkdir(parents=True)
            shutil.copy(kept, earlier)
            (earlier / ".trustmarket").write_text("study\nverdict.json\n")
        if options.new_criteria:
            subprocess.run([*command, "study", "--seeds=1", "--out", Path(folder, "studies")], cwd=ROOT, check=False)
        fresh = make(command, Path(folder))
    kept_files = {path.relative_to(GALLERY).as_posix(): path.read_bytes() for path in GALLERY.glob("**/*.*")}
    stale = sorted(name for name in fresh | kept_files if fresh.get(name) != kept_files.get(name))
    if options.check:
        sys.exit(f"stale: {', '.join(stale)}; run scripts/gallery.py" if stale else 0)
    for name in stale:
        (GALLERY / name).unlink(missing_ok=True)
        if name in fresh:
            (GALLERY / name).parent.mkdir(parents=True, exist_ok=True)
            (GALLERY / name).write_bytes(fresh[name])


if __name__ == "__main__":
    main()
