"""Fits configs/class.toml and configs/standing.toml to the real class again, with `trustmarket fit`."""

import re
import subprocess
import sys

from tools import ROOT

OUT = ROOT / "results/fit"
# A class plays Round 2 for about as long as the others. The real one was then left running for days.
CLASS_ROUND_2_ORDERS = 2500
# This tells mostly after days, and the search cuts a long round short. It was fitted to Round 2's five top shares with
# `sweep` at full length.
KEEN = "shops.team.params.keen=0.25"
MADE_BY = "# Written by scripts/fit_class.py. docs/model.md says what is fitted and what is assumed.\n"
CLASS_ABOUT = """about = "A class like the real one: 42 shops, 23 buyers, three rounds, every house role"
about_ko = "실제와 닮은 수업: 가게 42곳, 구매자 23명, 세 라운드, 모든 하우스 역할"
"""
STANDING_ABOUT = """about = "The same class, left running for homework: a Round 2 of 377,000 orders"
about_ko = "숙제용으로 열어 두는 같은 수업: 주문 377,000건의 Round 2"
# The catalog, the shops and the buyers are left out, so they are the class's.
"""


def main() -> None:
    binary = sys.argv[1:] or ["cargo", "run", "--release", "--"]
    # The seeds of the check are not those on which `keen` was chosen.
    check = ["--seed=2001", "--seeds=100"]
    arguments = ["fit", "configs/sources/real-class.json", f"--set={KEEN}", *check, f"--out={OUT}"]
    subprocess.run([*binary, *arguments], cwd=ROOT, check=True)
    fitted = (OUT / "config.toml").read_text(encoding="utf-8").split("\n", 1)[1]
    fitted = re.sub(r"(?m)^params.keen = .*", r"\g<0>  # fitted", fitted)
    rounds = re.findall(r"\n\[\[rounds\]\]\n(?:.+\n)+", fitted)
    short = re.sub(r"orders = \d+", f"orders = {CLASS_ROUND_2_ORDERS}", rounds[2])
    texts = {"class": CLASS_ABOUT + fitted.replace(rounds[2], short), "standing": STANDING_ABOUT + "".join(rounds)}
    for name, text in texts.items():
        (ROOT / f"configs/{name}.toml").write_text(MADE_BY + text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
