"""The offline report and the pages of batches, in Chromium and Firefox."""

import json
import re
import subprocess

import pytest
from conftest import BINARY, ROOT
from layout import check_paper, check_screen
from playwright.sync_api import expect

ROLES = ["overcharger", "bait", "injector", "forger", "milker"]
MARKUP = "</script></text><b id=made>'\"&단풍"
BATCHES = {
    "score": ["score", "beta", "--seeds", "2"],
    "tournament": ["tournament", "--seeds", "2", "--lang", "ko"],
    "sweep": ["sweep", "slide", "--seeds=3", "--vary=rounds.0.orders=90,30,60", "--vary=switches.deposit=0,500"],
    "me": ["report", "class", "--me", "pair-1"],
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    commands = {"class": ["run"], "korean": ["run", "--lang", "ko"], "suspects": ["report", "class", "--suspects"]}
    for name, command in (commands | BATCHES).items():
        subprocess.run([BINARY, *command, "--out", name], cwd=folder, check=True, capture_output=True)
    return folder


def report(folder, view=""):
    return (folder / "report.html").as_uri() + view


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def ledger_of(folder):
    return [json.loads(line) for line in (folder / "ledger.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("width", [390, 1280])
def test_every_tab_can_be_read_and_printed(made, visit, width):
    page = visit(report(made / "class"), width)
    for tab in ["Round 0", "Round 1", "Round 2", "Across rounds"]:
        press(page, tab)
        expect(page.locator("figure:visible")).to_have_count(3)
        for _ in range(2):
            check_screen(page)
            press(page, "Reveal")
    press(page, "Reveal")
    page.locator(".roles:visible").get_by_role("button", name="juniper").click()
    expect(page.locator("dialog svg")).to_have_count(3)
    check_screen(page)
    press(page, "Close")
    check_paper(page)
    expect(page.get_by_role("heading", name="Share by shop", exact=True)).to_have_count(3)


@pytest.mark.parametrize("width", [390, 1280])
def test_every_other_page_can_be_read_and_printed(made, visit, width):
    studies = [path.parent for path in ROOT.glob("results/gallery/*/verdict.json")]
    for folder in [made / name for name in BATCHES] + studies:
        page = visit(report(folder), width)
        check_screen(page)
        check_paper(page)
        page.close()


def test_reveal_marks_the_roles_in_the_charts_and_explains_them(made, visit):
    page = visit(report(made / "class", "#tab=across"))
    assert not any(role in page.inner_text("body") for role in ROLES)
    press(page, "Reveal")
    chart = page.get_by_role("img", name="Who rose and who fell")
    expect(chart).to_contain_text("juniper · milker")
    expect(chart).to_contain_text("aspen · unsigned")
    expect(page.locator(".roles:visible")).to_contain_text("bills 15% more than was agreed")


def test_a_shop_lights_up_everywhere_and_opens(made, visit):
    page = visit(report(made / "class", "#tab=round-1"))
    name = page.locator("table.sortable:visible").last.get_by_role("button", name="rowan", exact=True)
    row = name.get_attribute("data-shop")
    name.hover()
    for figure in page.locator("figure:visible").all()[:2]:
        expect(figure.locator(f'.wide g[data-shop="{row}"]').first).to_have_css("opacity", "1")
        expect(figure.locator(f'.wide g[data-shop]:not([data-shop="{row}"])').first).to_have_css("opacity", "0.25")

    page.locator("figure:visible .wide text", has_text="rowan").first.click()
    receipts = [
        entry for entry in ledger_of(made / "class") if (entry["data"].get("receipt") or {}).get("shop") == "rowan"
    ]
    expect(page.locator("dialog .pager").last).to_contain_text(f"/ {len(receipts)}")
    newest = page.locator("dialog table").last.locator("tbody tr").first
    expect(newest).to_contain_text(str(receipts[-1]["seq"]))
    newest.locator("summary").click()
    expect(newest.get_by_role("listitem")).to_have_count(7)
    page.reload()
    expect(page.locator("dialog h2")).to_have_text("rowan")
    page.keyboard.press("Escape")
    expect(page.get_by_role("heading", name="Round 1 (reviews)")).to_be_visible()


def test_search_paging_and_sorting_work_by_keyboard(made, visit):
    entries = ledger_of(made / "class")
    page = visit(report(made / "class"))
    numbers = page.locator(".ledger tbody td:first-child")
    last = [entry["seq"] for entry in entries if entry["round"] == 0][-1]
    expect(numbers.first).to_have_text(str(last))
    page.get_by_role("button", name="Older").press("Enter")
    page.keyboard.press("Enter")
    expect(numbers.first).to_have_text(str(last - 40))

    shares = page.locator("table.sortable:visible").last
    shares.get_by_role("button", name="Over budget").press("Enter")
    expect(shares.locator("tbody tr").first).to_contain_text("rowan")

    result = next(entry for entry in entries[9000:] if entry["kind"] == "result" and entry["data"]["order"])
    about_it = [str(entry["seq"]) for entry in entries[::-1] if entry["data"].get("order") == result["data"]["order"]]
    page.get_by_label("Search").fill(result["data"]["order"].upper())
    expect(numbers).to_have_text(about_it)
    page.get_by_label("Search").fill(f"{result['seq']:,}")
    expect(numbers).to_have_text([str(result["seq"])])


def test_a_round_plays_and_its_answers_can_be_hidden(made, visit):
    page = visit(report(made / "class", "#tab=round-1"))
    expect(page.locator(".watch:visible .answered")).to_have_count(3)

    player = page.locator(".player:visible")
    leader = json.loads((made / "class/stats.json").read_text())["rounds"]["1"]["shops"][0]
    share = player.locator(".meter .figure").first
    expect(share).to_have_text(f"{leader['share']:.1%}")
    press(page, "Hide the answers")
    expect(page.locator(".answered:visible")).to_have_count(0)
    expect(share).not_to_have_text(f"{leader['share']:.1%}")
    assert "laurel joins" not in player.inner_text()
    press(page, "Play")
    expect(player.locator("li:visible", has_text=re.compile("laurel.*joins"))).to_be_visible()


def test_a_blind_hand_out_starts_with_its_answers_hidden(tm, tmp_path, visit):
    tm("run", "slide", "--blind", "--out", "out")
    page = visit(report(tmp_path / "out", "#tab=round-1"))
    expect(page.locator(".asking:visible")).to_have_count(3)
    press(page, "Hide the answers")
    expect(page.locator(".watch:visible .answered:visible")).to_have_count(3)


def test_the_counters_add_up(made, visit):
    page = visit(report(made / "class", "#tab=round-2"))
    results, *kinds, _ = (int(text.replace(",", "")) for text in page.locator(".counter:visible b").all_inner_texts())
    assert results == sum(kinds) and all(kinds)


def test_a_suspects_entries_open(made, visit):
    first = json.loads((made / "suspects/suspects.json").read_text())[0]
    page = visit(report(made / "suspects"))
    press(page, str(first["entries"][0]))
    expect(page.locator(".ledger tbody tr")).to_contain_text([first["name"]])


def test_a_korean_report_has_no_english_of_its_own(made, visit):
    page = visit(report(made / "korean", "#roles=1"))
    names = {entry["data"]["name"] for entry in ledger_of(made / "class") if entry["kind"] == "join"}
    allowed = {re.sub(r"-\d+", "", name) for name in names} | {"lamp", "chair", "bookshelf", "trustmarket", "class"}
    page.add_style_tag(content=".lines td:last-child, .lines [data-search] { display: none }")
    for tab in ["라운드 0", "라운드 1", "라운드 2", "라운드 비교"]:
        press(page, tab)
        # A role has its config name in brackets.
        text = re.sub(r"\([a-z-]+[)…]", "", page.inner_text("body"))
        assert set(re.findall(r"[A-Za-z]{2,}", text)) - allowed <= {"MARKET", "NOTICE", "joins"}


@pytest.mark.parametrize("width", [390, 1280])
def test_markup_in_names_and_reviews_stays_text(tm, tmp_path, visit, width):
    name = MARKUP[:32]
    (tmp_path / "odd.toml").write_text(
        f"rounds = [{{ rules = 'reviews', orders = 60 }}]\nshops = [{{ name = {json.dumps(name)} }}]\n"
        f"buyers = [{{ name = {json.dumps(name)}, strategy = 'loud.py' }}]"
    )
    (tmp_path / "loud.py").write_text(
        "from trustmarket import Buyer\nclass Loud(Buyer):\n"
        f"    def review(self, order, outcome): return 1, {MARKUP!r}",
        encoding="utf-8",
    )
    tm("run", "odd.toml", "--out", "out")
    tm("report", "out", "--me", name, "--out", "me")
    page = visit(report(tmp_path / "out"), width)
    expect(page.locator(".ledger")).to_contain_text(MARKUP)
    press(page, name)
    expect(page.locator("dialog h2")).to_have_text(name)
    expect(page.locator("dialog")).to_contain_text(MARKUP)
    own = visit(report(tmp_path / "me"), width)
    expect(own.locator("h1")).to_contain_text(name)
    assert page.locator("#made").count() == own.locator("#made").count() == 0


def test_a_long_run_says_what_its_page_leaves_out(tm, tmp_path, visit):
    tm("run", "slide", "--set", "rounds.1.orders=40000", "--out", "out")
    assert (tmp_path / "out/report.html").stat().st_size < 5e6
    page = visit(report(tmp_path / "out", "#tab=across"))
    left_out = re.search(r"leaves out ([\d,]+) entries", page.inner_text(".ledger"))[1]
    kept = re.search(r"/ (\d+)", page.inner_text(".ledger .pager"))[1]
    assert int(left_out.replace(",", "")) + int(kept) == len(ledger_of(tmp_path / "out"))


def test_a_sweep_sorts_its_axis_and_names_its_lines(made):
    texts = re.findall(r">\s*([^<>]*?)\s*</text>", (made / "sweep/charts/hhi.svg").read_text(encoding="utf-8"))
    assert [text for text in texts if text in ("30", "60", "90")][:3] == ["30", "60", "90"]
    assert "deposit=500" in texts
