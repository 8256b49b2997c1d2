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
# The chart that stands for each study. A study that is not here gets its first by name.
STUDY_CHARTS = {
    "blame": "causes",
    "fake-reviews": "shares",
    "identity": "stops",
    "lemons": "unravelling",
    "milking": "remedies",
    "permits": "crowding",
}


def make(command: list[str], scratch: Path) -> dict[str, bytes]:
    """Each file of the gallery, by its path there."""
    for job, folder in (("run", "class"), ("study", "studies")):
        subprocess.run([*command, job, "--out", scratch / folder], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    files = {"class/report.html": (scratch / "class/report.html").read_bytes()}
    files |= {f"class/{name}.png": (scratch / f"class/charts/{name}.png").read_bytes() for name in CLASS_CHARTS}
    index = [
        "# Gallery",
        "`python scripts/gallery.py` makes this folder, and a test fails when it is stale. Open a report in a browser.",
        "## class",
        "[Report](class/report.html)",
        *(f"![{name}](class/{name}.png)" for name in CLASS_CHARTS),
    ]
    for study in sorted(path for path in (scratch / "studies").iterdir() if not path.name.endswith("-previous")):
        chosen = f"{STUDY_CHARTS.get(study.name, '*')}.png"
        chart = min((study / "charts").glob(chosen))
        files |= {f"{study.name}/{path.name}": path.read_bytes() for path in (chart, study / "report.html")}
        verdict = json.loads((study / "verdict.json").read_text(encoding="utf-8"))
        files[f"{study.name}/verdict.json"] = (study / "verdict.json").read_bytes()
        index += [
            f"## {study.name}",
            f"[Report]({study.name}/report.html), on {verdict['seeds']} seeds",
            f"![{chart.stem}]({study.name}/{chart.name})",
            (study / "report.md").read_text(encoding="utf-8").split("\n\n")[1],
        ]
    return files | {"README.md": ("\n\n".join(index) + "\n").encode()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if the gallery is stale")
    parser.add_argument("--binary", help="use this binary, and do not build one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # The kept verdicts go along, so that a change of criteria is noticed.
        for kept in GALLERY.glob("*/verdict.json"):
            earlier = Path(folder, "studies", kept.parent.name)
            earlier.mkdir(parents=True)
            shutil.copy(kept, earlier)
            (earlier / ".trustmarket").write_text("study\nverdict.json\n")
        fresh = make([options.binary] if options.binary else ["cargo", "run", "--release", "--"], Path(folder))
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
