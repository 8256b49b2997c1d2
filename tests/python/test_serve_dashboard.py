"""The live dashboard, in Chromium and Firefox."""

# ruff: noqa: F811

import pytest
from class_client import ADMIN, Agent, ok, refused, seller, serve  # noqa: F401
from layout import check_paper, check_screen
from playwright.sync_api import expect

TOKEN = ADMIN["x-admin-token"]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def as_instructor(page, token=TOKEN):
    page.get_by_text("Instructor").click()
    page.get_by_label("Admin token").fill(token)


def test_only_the_instructor_gets_roles_and_suspects(serve, visit):
    market = serve(admin="교수자 토큰")
    page = visit(market.url)
    Agent(market, "ann").join().buy(market.shops()["pine"]["url"])
    expect(page.locator(".counter").nth(1)).to_have_text("1Counted deals")
    as_instructor(page, "추측")
    expect(page.locator("#wrong")).to_be_visible()
    page.get_by_label("Admin token").fill("교수자 토큰")
    press(page, "Reveal")
    expect(page.locator("td", has_text="rowan").get_by_text("overcharger").first).to_be_visible()
    press(page, "Suspects")
    expect(page.get_by_text("The ledger shows no suspect")).to_be_visible()

    page.get_by_label("Admin token").fill("")
    expect(page.get_by_role("heading", name="Round 0 (open)")).to_be_visible()
    assert "overcharger" not in page.content()
    page.get_by_label("Admin token").fill("교수자 토큰")
    expect(page.get_by_role("button", name="Reveal")).to_have_attribute("aria-pressed", "false")
    expect(page.get_by_role("heading", name="Round 0 (open)")).to_be_visible()
    for tab in ("round-0", "across", "shops", "suspects", "agents"):
        public = market.http.get(f"/dashboard/update?tab={tab}").text
        assert not any(secret in public for secret in ("overcharger", "uspect", "data-call"))


def test_a_switch_asks_first_happens_once_and_tells_its_outcome(serve, visit):
    market = serve()
    page = visit(market.url)
    as_instructor(page)
    page.once("dialog", lambda question: question.dismiss())
    press(page, "Start Round 1 (reviews)")
    assert market.get("/api/stats")["round"] == 0

    page.on("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Start Round 1").evaluate("button => { button.click(); button.click(); }")
    expect(page.get_by_role("heading", name="Round 1 (reviews)")).to_be_visible()
    expect(page.locator("#outcome")).to_contain_text("Done")
    assert [start["round"] for start in market.data("round")] == [0, 1]
    expect(page.locator(".ledger tbody tr")).to_have_count(1)
    press(page, "Round 0")
    expect(page.locator(".ledger tbody tr").first).to_contain_text("joins")
    press(page, "Round 2")
    expect(page.get_by_text("Round 2 has not been played")).to_be_visible()

    market.kill()
    press(page, "Start Round 2 (signed)")
    expect(page.locator("#outcome")).to_contain_text("That did not work")
    page.mouse.wheel(0, 5000)
    expect(page.locator("#offline")).to_be_in_viewport()


def test_the_instructor_removes_an_agent_and_lets_it_back(serve, visit):
    market = serve()
    ann = Agent(market, "ann").join()
    page = visit(market.url)
    page.on("dialog", lambda question: question.accept())
    as_instructor(page)
    press(page, "Agents")
    press(page, "Remove")
    expect(page.locator("tr", has_text="ann").get_by_text("removed")).to_be_visible()
    assert refused(ann.post("/api/orders")) == 403
    press(page, "Let back in")
    expect(page.get_by_role("button", name="Remove")).to_be_visible()
    assert ann.order()["buyer"] == "ann"


def test_the_page_holds_still_under_its_reader(serve, visit):
    market = serve("--round", 1)
    ann = Agent(market, "ann").join()
    ann.buy(market.shops()["pine"]["url"], stars=5, review="first " + "long " * 60 + "end")
    page = visit(market.url, 390)
    review = page.locator(".ledger td", has_text="long end")
    colour = page.locator("figure .narrow g[data-shop]:has(rect)").first
    pine = (colour.get_attribute("data-shop"), colour.locator("rect").get_attribute("fill"))
    table = page.locator(".scroll").last
    table.evaluate("table => table.scrollLeft = 60")
    review.evaluate("cell => getSelection().selectAllChildren(cell)")

    for _ in range(2):
        ann.buy(market.shops()["alder"]["url"], stars=4)
    expect(page.locator(".counter").nth(1)).to_have_text("3Counted deals")
    assert page.evaluate("getSelection().toString()").endswith("long end")
    assert table.evaluate("table => table.scrollLeft") == 60
    assert page.locator(f'figure .narrow g[data-shop="{pine[0]}"] rect').first.get_attribute("fill") == pine[1]
    press(page, "Round 2")
    expect(page.locator(".ledger")).to_contain_text("Nothing here")


def test_only_what_changed_is_sent(serve):
    market = serve()
    ann = Agent(market, "ann").join()
    ann.buy(market.shops()["pine"]["url"])
    whole = market.http.get("/dashboard/update?tab=round-0")
    first = whole.json()
    assert whole.headers["content-encoding"] == "gzip" and None not in first["panels"][0][1]
    asked = f"/dashboard/update?tab=round-0&drawn={first['drawn']}&after={first['after']}"
    assert len(market.http.get(asked).content) < 500
    market.switch(1)
    later = market.get(asked)
    assert [row[0] for row in later["lines"]["rows"]] == [first["after"] + 1]
    assert not any(later["panels"][0][1])


@pytest.mark.parametrize("width", [390, 1280])
def test_odd_names_and_uncounted_reviews_are_shown_for_what_they_are(serve, seller, visit, width):
    market = serve("--round", 2, "--lang", "ko")
    markup = "</text><b id=made>'\"&단풍"
    shop = seller(market, markup).agent.join()
    buyer = Agent(market, markup).join()
    order = buyer.order()
    ok(buyer.hand_in(order, shop.url, shop.receipt(order["item"], 50), stars=5, review=markup + "\x1b[2J\0"))
    ok(buyer.hand_in(buyer.order(), "pine", shop.receipt("lamp", 10**9), stars=1, review="</script>"))
    page = visit(market.url, width)
    newest = page.locator(".ledger tbody tr").first
    expect(newest).to_contain_text("pine (등록되지 않은 가게)")
    expect(newest).to_contain_text("</script>반영 안 됨")
    check_screen(page)
    page.locator("[data-shop]", has_text=markup).get_by_role("button", name=markup).first.click()
    expect(page.locator("dialog svg polyline").first).to_be_attached()
    expect(page.locator("dialog h2")).to_have_text(markup)
    press(page, "닫기")
    assert page.locator("#made").count() == 0
    check_paper(page)
