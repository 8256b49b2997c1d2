"""The live dashboard, in Chromium."""

# ruff: noqa: F811

from class_client import ADMIN, Agent, ok, seller, serve  # noqa: F401
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def visit(browser, market):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: request.url.startswith((market.url, "data:")) or errors.append(request.url))
    page.goto(market.url)
    return page, errors


def test_the_instructor_watches_reveals_and_switches(serve, browser):
    market = serve()
    page, errors = visit(browser, market)
    expect(page.locator(".counter")).to_have_text(["0Results", "0Counted deals", "0Walkaways", "8Shops"])
    Agent(market, "ann").join().buy(market.shops()["pine"]["url"])
    expect(page.locator(".counter").nth(1)).to_have_text("1Counted deals")
    expect(page.locator("#feed tbody tr").first).to_contain_text("ann → pine")
    expect(page.locator("figure svg")).to_have_count(3)
    for heading in ("Share by shop", "Price by item"):
        expect(page.get_by_role("heading", name=heading)).to_be_visible()

    page.get_by_text("Instructor").click()
    page.get_by_label("Admin token").fill("추측")
    expect(page.locator("#wrong")).to_be_visible()
    assert "overcharger" not in page.content()
    page.get_by_label("Admin token").fill(ADMIN["x-admin-token"])
    page.get_by_role("button", name="Reveal").click()
    expect(page.locator("td", has_text="rowan").get_by_text("overcharger")).to_be_visible()
    assert "overcharger" not in market.http.get("/dashboard/panel?round=0").text + market.http.get("/").text

    page.get_by_role("button", name="Start Round 1").click()
    expect(page.get_by_role("heading", name="Round 1 (reviews)")).to_be_visible()
    assert market.get("/api/stats")["round"] == 1
    page.get_by_role("button", name="Round 2", exact=True).click()
    expect(page.get_by_text("Round 2 has not been played")).to_be_visible()
    page.get_by_role("button", name="Across rounds").click()
    expect(page.get_by_role("img", name="Who rose and who fell")).to_be_visible()
    market.kill()
    expect(page.locator("#offline")).to_be_visible()
    assert not errors


def test_markup_in_names_and_reviews_stays_text_in_korean_too(serve, seller, browser):
    market, markup = serve("--round", 1, "--lang", "ko"), "</text><b id=made>'\"&단풍"
    shop, buyer = seller(market, markup).agent.join(), Agent(market, markup).join()
    ok(buyer.hand_in(buyer.order(), shop.url, shop.receipt(markup, 90), stars=5, review=markup + "\x1b[2J\0"))
    ok(buyer.hand_in(buyer.order(), "</script>" + markup, shop.receipt("lamp", 10**9)))
    page, errors = visit(browser, market)
    expect(page.get_by_role("heading", name="가게별 점유율")).to_be_visible()
    expect(page.get_by_role("cell", name=markup, exact=True)).to_have_count(2)
    assert page.locator("#made").count() == 0
    page.get_by_role("button", name="라운드 비교").click()
    expect(page.get_by_role("img", name="오른 가게와 내려온 가게")).to_be_visible()
    assert page.locator("#made").count() == 0 and not errors
