"""usage: viewer_user.py STORY PAGE CHROMIUM

Does in the graph viewer what a user would. Fails unless the screen shows what it should, and if the
page asks for anything or reports an error.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

from playwright.sync_api import Locator, Page, expect, sync_playwright

TABS = ["Graph", "Traceability", "Coverage", "Trend"]


def nodes(page: Page, kind: str) -> list[Any]:
    graph = json.loads(page.locator("#data").text_content() or "")
    return [node for node in graph["nodes"] if node["kind"] == kind]


def panel(page: Page) -> Locator:
    return page.get_by_role("complementary", name="Details")


def search(page: Page, words: str) -> None:
    page.keyboard.press("/")
    page.keyboard.insert_text(words)
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text(words)
    page.keyboard.press("Enter")


def open_tab(page: Page, name: str) -> Locator:
    page.keyboard.press(str(TABS.index(name) + 1))
    expect(page.get_by_role("tab", selected=True)).to_have_text(name)
    return page.get_by_role("tabpanel", name=name)


def colours(page: Page) -> int:
    """How many the canvas shows, once it has caught up."""
    script = """async (canvas) => {
        await new Promise(requestAnimationFrame);
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return new Set(new Uint32Array(data.buffer)).size;
    }"""
    return int(page.locator("canvas").evaluate(script))


def keyboard(page: Page) -> None:
    ticket = nodes(page, "ticket")[0]["name"]
    search(page, ticket)
    expect(panel(page).get_by_role("heading", level=2)).to_have_text(ticket)
    expect(page.get_by_role("application")).to_be_focused()
    page.keyboard.press("ArrowUp")
    expect(page.get_by_role("status")).to_have_text(re.compile("^(Requirement|Criterion) "))

    its_ticket = panel(page).get_by_role("button", name=ticket)
    for _ in range(20):
        if its_ticket.evaluate("(button) => button === document.activeElement"):
            break
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(panel(page).get_by_role("heading", level=2)).to_have_text(ticket)
    expect(panel(page)).to_be_focused()
    page.keyboard.press("Escape")
    expect(panel(page)).to_contain_text("Needs attention")

    open_tab(page, "Traceability")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tab", name="Coverage", selected=True)).to_be_focused()

    for theme in ("dark", "light"):
        page.get_by_role("button", name="Switch the theme").press("Enter")
        expect(page.locator("html")).to_have_css("color-scheme", theme)


def views(page: Page) -> None:
    criteria, areas = nodes(page, "criterion"), nodes(page, "area")
    assert colours(page) > 100
    matrix = open_tab(page, "Traceability")
    expect(matrix).to_contain_text(f"of {len(criteria)}")
    expect(matrix.get_by_role("row").nth(1)).to_contain_text(criteria[0]["text"])
    page.get_by_label("Status").select_option("Broken")
    expect(matrix).to_contain_text(f"of {sum(each['status'] == 'BROKEN' for each in criteria)}")
    expect(matrix).not_to_contain_text("Verified")
    page.get_by_label("Status").select_option("Any status")

    matrix.get_by_role("cell").first.get_by_role("button").click()
    page.get_by_label("Neighbourhood").select_option("1")
    own = sum(each["owner"] == criteria[0]["owner"] for each in criteria)
    expect(matrix.get_by_role("row")).to_have_count(own + 1)
    page.keyboard.press("Escape")
    expect(matrix).to_contain_text(f"of {len(criteria)}")

    coverage = open_tab(page, "Coverage")
    expect(coverage.locator(".tile")).to_have_count(len(areas))
    listed = coverage.get_by_role("table", name="Areas")
    listed.get_by_role("button", name="Area").first.click()
    expect(listed.get_by_role("cell").first).to_have_text(min(area["name"] for area in areas))

    expect(open_tab(page, "Trend").get_by_role("img", name="over time")).to_be_visible()


def hostile(page: Page) -> None:
    [title] = (each["text"] for each in nodes(page, "ticket") if "</script>" in each["text"])
    search(page, title)
    expect(panel(page)).to_contain_text(title)
    expect(page.get_by_role("link")).to_have_count(0)
    expect(open_tab(page, "Coverage")).to_contain_text(title)
    open_tab(page, "Traceability")
    expect(page.locator("img")).to_have_count(0)


def large(page: Page) -> None:
    count = re.search(r"([\d,]+) nodes", page.get_by_role("banner").inner_text())
    assert count and int(count[1].replace(",", "")) >= 20_000, count
    assert colours(page) > 100
    ticket = nodes(page, "ticket")[-1]["name"]
    search(page, ticket)
    expect(panel(page).get_by_role("heading", level=2)).to_have_text(ticket)
    page.keyboard.press("ArrowUp")
    expect(page.get_by_role("status")).to_have_text(re.compile("^(Requirement|Criterion) "))
    matrix = open_tab(page, "Traceability")
    matrix.get_by_role("button", name="Next", exact=True).click()
    expect(matrix).to_contain_text(re.compile("101.200 of"))
    expect(open_tab(page, "Coverage")).to_contain_text("Coverage map")


def empty(page: Page) -> None:
    for name, words in zip(TABS, ("specs", "criteria", "coverage", "trend"), strict=True):
        expect(open_tab(page, name)).to_contain_text(f"No {words}")


def main(story: str, file: str, chromium: str) -> None:
    expect.set_options(timeout=15_000)
    address = Path(file).as_uri()
    requests: list[str] = []
    errors: list[str] = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1440, "height": 900}, offline=True)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error.message))
        # What the page's policy blocks is reported here.
        page.on("console", lambda line: errors.append(line.text) if line.type == "error" else None)
        page.goto(address)
        assert not errors, errors
        {each.__name__: each for each in (keyboard, views, hostile, large, empty)}[story](page)
    assert not errors, errors
    assert requests == [address], requests


if __name__ == "__main__":
    main(*sys.argv[1:])
