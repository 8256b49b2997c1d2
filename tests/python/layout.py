"""What must hold of every page on a phone, on a laptop and on paper."""

# The width of A4 within its margins.
PAPER = 718

SMALLEST_CHART_TEXT = """() => Math.min(...[...document.querySelectorAll("svg text")]
    .filter((text) => text.getBoundingClientRect().width > 0)
    .map((text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a))"""
# Firefox cannot be told to lay a page out for print, so the rules are swapped by hand in both browsers.
USE_PRINT_RULES = """() => {
    for (const sheet of document.styleSheets) for (const rule of sheet.cssRules) {
        const media = rule.media?.mediaText ?? "";
        if (media === "print") rule.media.mediaText = "all";
        if (media.startsWith("screen")) rule.media.mediaText = "not all";
    }
}"""
TABLE_EDGES = """() => [...document.querySelectorAll("table")]
    .map((table) => table.getBoundingClientRect()).filter((box) => box.width > 0).map((box) => box.right)"""


def check_screen(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert 11 <= page.evaluate(SMALLEST_CHART_TEXT) < 30


def check_paper(page):
    page.set_viewport_size({"width": PAPER, "height": 900})
    page.evaluate(USE_PRINT_RULES)
    edges = page.evaluate(TABLE_EDGES)
    assert edges and max(edges) <= PAPER
