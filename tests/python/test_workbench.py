"""The workbench, as `scripts/site.py` built it, in Chromium and Firefox."""

import json
import os
import re
import zipfile
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from browsers import serving_site
from conftest import BINARY, ROOT, summary
from layout import check_screen
from playwright.sync_api import expect

SHORT = {f"rounds.{number}.orders": 300 for number in range(3)}
CURIOUS = """
import random
from trustmarket import Buyer, ModelError
class Curious(Buyer):
    def choose(self, order, shops):
        print("choosing", order.id)
        try:
            name = self.ask_model("Choose a shop: " + ", ".join(s.name for s in shops), [s.name for s in shops])
        except ModelError:
            name = shops[0].name
        return self.rng.choice([super().choose(order, shops), next(s for s in shops if s.name == name)])
    def review(self, order, outcome):
        return random.randint(1, 5), "한글 후기"
"""


@pytest.fixture(scope="module")
def site():
    with serving_site() as address:
        yield address


def link(site, changes=None, **view):
    if changes:
        view["set"] = "\n".join(f"{key}={value}" for key, value in changes.items())
    return f"{site}#{urlencode(view)}"


def flags(changes):
    return [f"--set={key}={value}" for key, value in changes.items()]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").first.click()


def retype(field, text):
    """In Firefox, `fill` adds to a number in place of replacing it."""
    field.press("ControlOrMeta+a")
    field.press_sequentially(text)


def downloaded(page, name, folder):
    """Presses a button, and gives the file that the page then offers."""
    page.evaluate("""() => {
        const makeAddress = URL.createObjectURL;
        URL.createObjectURL = (blob) => makeAddress(window.offered = blob);
        window.saved = new Promise((resolve) => {
            HTMLAnchorElement.prototype.click = function () { resolve(this.download) };
        });
    }""")
    press(page, name)
    path = folder / page.evaluate("window.saved")
    path.write_bytes(bytes.fromhex(page.evaluate("async () => new Uint8Array(await offered.arrayBuffer()).toHex()")))
    if path.suffix == ".zip":
        zipfile.ZipFile(path).extractall(folder)
        return path.with_suffix("")
    return path


def type_code(page, code):
    page.locator(".cm-content:visible").click()
    page.keyboard.press("ControlOrMeta+a")
    page.locator(".cm-content:visible").evaluate(
        """(editor, code) => {
            const paste = new Event("paste", { bubbles: true, cancelable: true });
            paste.clipboardData = { getData: () => code };
            editor.dispatchEvent(paste);
        }""",
        code,
    )


def test_the_default_class_gives_the_folder_that_run_does(site, visit, tm, tmp_path):
    page = visit(site)
    native = summary(tm, "run", "--out", "native")
    leader = native["rounds"]["2"]["shops"][0]
    expect(page.locator("tr", has_text="R2 signed")).to_contain_text(f"{leader['shop']}{leader['share']:.1%}")
    folder = downloaded(page, "Download the result folder", tmp_path)
    expect(page.locator(".head")).to_contain_text(native["head"])
    tm("verify", folder)
    for path in (tmp_path / "native").rglob("[a-z]*.*"):
        assert (folder / path.relative_to(tmp_path / "native")).read_bytes() == path.read_bytes(), path.name
    assert downloaded(page, "PNG", tmp_path).read_bytes() == (tmp_path / "native/charts/rise-and-fall.png").read_bytes()
    assert ElementTree.parse(downloaded(page, "SVG", tmp_path)).getroot().tag.endswith("svg")


def test_controls_change_the_market_and_the_link_and_the_config_keep_it(site, visit, tm, tmp_path):
    page = visit(link(site, SHORT))
    retype(page.get_by_role("spinbutton", name="Students' shops"), "5")
    expect(page.get_by_role("slider", name="Students' shops")).to_have_value("5")
    page.get_by_label("How they choose").select_option("wilson")
    page.get_by_text("Rounds", exact=True).click()
    press(page, "Add a round")
    page.get_by_text("Cheats", exact=True).first.click()
    page.get_by_label("Add a shop").select_option("whitewasher")
    page.get_by_text("Remedies, in every round").click()
    page.get_by_label("Signed quote").check()
    expect(page.locator(".stamp")).to_contain_text("signed_quote=true")
    expect(page.get_by_role("spinbutton", name="whitewasher")).to_have_value("1")
    table = page.locator("table:visible").first.inner_text()
    assert "R3 " in table

    config = downloaded(page, "Download the config", tmp_path)
    results = summary(tm, "run", config)["rounds"]["3"]["results"]
    assert re.search(rf"R3 \w+\s+{results:,}\s", table)
    press(page, "Share")
    other = visit(page.get_by_label("Link").input_value())
    expect(other.locator("table:visible").first).to_have_text(table, use_inner_text=True)


def test_a_bad_config_is_marked_in_place_and_a_large_one_is_sent_to_the_command_line(site, visit):
    page = visit(site)
    page.get_by_text("Edit the config as TOML").click()
    expect(page.locator(".cm-content")).to_contain_text("seconds_per_order")
    type_code(page, 'seed = 1\n[[shops]]\nstrategy = "milkr"\n')
    expect(page.get_by_role("alert")).to_contain_text("milker")
    expect(page.locator(".cm-lintRange-error").first).to_contain_text("strategy")
    type_code(page, "[[rounds]]\norders = 5_000_000\n")
    expect(page.get_by_role("alert")).to_contain_text("use the command line")
    type_code(page, "# mine\n[[rounds]]\norders = 50\n")
    expect(page.get_by_role("button", name="Round 1")).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_pinned_market_shows_the_change_and_whether_it_is_luck(site, visit, tm):
    page = visit(link(site, SHORT))
    expect(page.locator(".stamp")).to_contain_text("seed 7")
    press(page, "Pin this run")
    page.get_by_text("Remedies, in every round").click()
    page.get_by_label("Signed quote").check()
    expect(page.locator(".comparison")).to_contain_text("This is one seed")
    page.wait_for_url(re.compile("signed_quote"))
    page.reload()
    press(page, "Is it luck? Play 30 seeds")
    losses = page.locator(".comparison tr", has_text="Lost to cheats").first
    expect(losses).to_contain_text("more than luck")
    swept = summary(tm, "sweep", *flags(SHORT))["cells"][0]["rounds"][0]["lost_to_cheats"]["estimate"]
    assert float(losses.locator("td").nth(2).inner_text().split()[0]) == pytest.approx(swept, rel=0.01)


def test_a_plan_can_be_cancelled_and_then_used(site, visit):
    page = visit(site)
    expect(page.get_by_label("Seed")).to_be_visible()
    page.get_by_text("Plan a class").click()
    press(page, "Plan")
    expect(page.locator("progress[value]")).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_role("alert")).to_have_text("Cancelled.")
    retype(page.get_by_label("Students", exact=True), "4")
    retype(page.get_by_label("Minutes at most"), "30")
    press(page, "Plan")
    press(page, "Rehearse this plan")
    expect(page.locator(".stamp")).to_contain_text("config · seed")


def test_every_question_has_its_answer_and_every_control_works(site, visit):
    page = visit(link(site, page="discuss"))
    expect(page.locator(".questions button")).to_have_count(4)
    for question in page.locator(".questions button").all():
        question.click()
        expect(page.locator(".discuss > h2")).to_have_text(question.inner_text())
        expect(page.locator("article figure")).to_have_count(1)
        verdicts = [json.loads(path.read_bytes()) for path in ROOT.glob("results/gallery/*/verdict.json")]
        assert page.inner_text(".answer") in [verdict["answer"] for verdict in verdicts]
        assert page.locator("fieldset select").count() in (2, 3)
        for control in page.locator("fieldset select").all():
            (value,) = control.select_option(index=1)
            expect(page.locator("article h2").first).to_have_text(re.compile(rf"^What if .*={re.escape(value)}$"))
        expect(page.locator("article table")).to_contain_text("Change, on the same seeds")


def test_a_python_buyer_gives_the_head_that_it_does_natively(site, visit, tm, tmp_path):
    page = visit(link(site, SHORT, page="write"))
    type_code(page, CURIOUS)
    assert downloaded(page, "Download the .py", tmp_path).read_text(encoding="utf-8") == CURIOUS
    press(page, "Play it in the class")
    expect(page.get_by_role("heading", name="What happened to my_buyer")).to_be_visible()
    press(page, "Write a strategy")
    press(page, "my_shop.py")
    downloaded(page, "Download the .py", tmp_path)
    press(page, "Play it in the class")
    expect(page.get_by_role("heading", name="What happened to my_shop")).to_be_visible()
    folder = downloaded(page, "Download the result folder", tmp_path)
    native = summary(tm, "run", "--buyer", "my_buyer.py", "--shop", "my_shop.py", *flags(SHORT))
    assert summary(tm, "verify", folder)["head"] == native["head"]
    assert "한글 후기" in (folder / "ledger.jsonl").read_text(encoding="utf-8")


def test_a_student_scores_steps_through_compares_and_takes_her_agent_along(site, visit, tm, tmp_path):
    page = visit(link(site, page="write"))
    agent = downloaded(page, "Download a class agent", tmp_path)
    press(page, "Score it")
    figure = summary(tm, "score", agent / "my_buyer.py", "--market", "class")["in_class"]["surplus"]["estimate"]
    expect(page.locator("article .cards")).to_contain_text(f"In class: surplus per order {figure:.1f}")
    press(page, "Step through")
    expect(page.locator("dialog.steps pre")).to_contain_text("you wants a")
    press(page, "Show all")
    expect(page.locator("dialog.steps pre")).to_contain_text("buyer offers")
    press(page, "Close")

    type_code(page, CURIOUS)
    page.reload()
    expect(page.locator(".cm-content")).to_contain_text("class Curious")
    press(page, "Probe it")
    expect(page.locator("article")).to_contain_text("last_version.py")
    page.get_by_text("The first lines that it printed").click()
    expect(page.locator("details pre").first).to_contain_text("choosing o-")
    tm("check", agent, env={"PATH": f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}"})


def test_a_mistake_is_shown_at_its_line_and_an_endless_loop_is_stopped(site, visit):
    page = visit(link(site, page="write"))
    head = "from trustmarket import Buyer\nclass Mine(Buyer):\n    def choose(self, order, shops):\n"
    for line, said in [("return shops[999]", "IndexError"), ("return (shops", "SyntaxError")]:
        type_code(page, f"{head}        {line}\n")
        press(page, "Score it")
        expect(page.get_by_role("alert")).to_contain_text(said)
        expect(page.locator(".cm-line:has(.cm-lintRange-error)")).to_contain_text(line)
    type_code(page, f"{head}        while True: pass\n")
    press(page, "Probe it")
    expect(page.get_by_role("alert")).to_contain_text("a loop that never ends")
    type_code(page, f"{head}        return shops[0]\n")
    press(page, "Probe it")
    expect(page.get_by_role("heading", name="How my_buyer.py chooses")).to_be_visible()


def test_a_strategy_in_a_link_waits_for_the_reader_and_spares_her_own(site, visit):
    code = "raise SystemExit('<b id=made>it ran')"
    page = visit(link(site, page="write", code=code, toml='buyers = [{ strategy = "shared.py" }]'))
    expect(page.locator("pre.shared")).to_have_text(code)
    press(page, "Open it")
    press(page, "Rehearse")
    expect(page.get_by_role("alert")).to_contain_text("shared.py")
    assert "it ran" not in page.get_by_role("alert").inner_text()
    press(page, "Write a strategy")
    press(page, "Score it")
    expect(page.get_by_role("alert")).to_contain_text("SystemExit: <b id=made>it ran")
    press(page, "my_buyer.py")
    expect(page.locator(".cm-content")).to_contain_text("class MyBuyer")


def test_a_dropped_ledger_is_verified_charted_and_searched_for_cheats(site, visit, tm, tmp_path):
    tm("run", "--out", "out", *flags(SHORT))
    tm("report", "out", "--suspects", "--out", "suspects")
    text = (tmp_path / "out/ledger.jsonl").read_text(encoding="utf-8")
    (tmp_path / "powershell.txt").write_text(text, encoding="utf-16", newline="\r\n")
    (tmp_path / "edited.jsonl").write_text(text.replace('"stars":1', '"stars":5', 1), encoding="utf-8")
    page = visit(link(site, page="open"))
    picker = page.get_by_label("Ledger files")
    for path in [tmp_path / "edited.jsonl", ROOT / "tests/class-ledger.json", tmp_path / "powershell.txt"]:
        picker.set_input_files(path)
        said = tm("verify", path, status=int(path.stem == "edited")).stdout.splitlines()[0]
        expect(page.locator(".open [role=status]")).to_contain_text(said.removeprefix("FAILED: "))
    picker.set_input_files(tmp_path / "out/run.json")
    expect(page.locator(".open [role=status]")).to_contain_text("OK")
    expect(page.locator(".open [role=status]")).not_to_contain_text("With no head")
    page.get_by_label("Look for cheats").check()
    names = [suspect["name"] for suspect in json.loads((tmp_path / "suspects/suspects.json").read_text())]
    expect(page.locator(".watch:visible h3")).to_have_text(names)
    page.get_by_label("The homework's evidence for").select_option("pair-1")
    expect(page.get_by_role("heading", name="What happened to pair-1")).to_be_visible()


def test_after_one_visit_it_works_offline_and_python_loads_only_when_needed(visit):
    with serving_site() as address:
        page = visit(address)
        page.evaluate("navigator.serviceWorker.ready.then(() => true)")
        assert len(page.evaluate("caches.keys()")) == 1
        press(page, "Write a strategy")
        press(page, "Probe it")
        expect(page.locator("article")).to_be_visible()
    page.reload()
    press(page, "Probe it")
    expect(page.locator("article")).to_be_visible()
    press(page, "Rehearse")
    expect(page.get_by_role("img", name="Who rose and who fell")).to_be_visible()


@pytest.mark.parametrize("width", [390, 1280])
def test_every_page_fits_the_screen_in_korean(site, visit, width):
    page = visit(link(site, SHORT, lang="ko"), width)
    expect(page.get_by_role("spinbutton", name="학생 가게 수")).to_be_visible()
    check_screen(page)
    for tab, action in [("토론", None), ("전략 만들기", "선택 시험")]:
        press(page, tab)
        if action:
            press(page, action)
        expect(page.locator("article figure:visible").first).to_be_visible()
        check_screen(page)
