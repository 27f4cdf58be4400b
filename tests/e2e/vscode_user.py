"""usage: vscode_user.py STORY ADDRESS CHROMIUM

Does in VS Code what a user would, and fails unless the screen shows what it should.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Locator, Page, expect, sync_playwright


def row(page: Page, text: str) -> Locator:
    return page.locator(".sidebar").get_by_role("treeitem").filter(has_text=re.compile(f"^{text}"))


def act(page: Page, text: str, button: str, outcome: Locator) -> None:
    """VS Code loses a click that meets a redraw of the tree. Then a user clicks once more."""

    def click(patience: int) -> None:
        row(page, text).hover()
        row(page, text).get_by_role("button", name=button).click()
        expect(outcome).to_be_visible(timeout=patience)

    try:
        click(10_000)
    except AssertionError:
        click(15_000)


def fold(page: Page, text: str) -> None:
    """Folds or unfolds a row. A click anywhere else on it opens its document."""
    row(page, text).locator(".monaco-tl-twistie").click()


def picture(page: Page, name: str) -> None:
    if folder := os.environ["SCREENSHOTS"]:
        page.mouse.move(150, 600)
        page.wait_for_timeout(1000)
        page.screenshot(path=f"{folder}/{name}.png")


def type_a_vague_word(page: Page) -> None:
    fold(page, "requirements")
    expect(row(page, "1.1")).to_contain_text("no scenario")
    fold(page, "requirements")
    expect(row(page, "1.1")).to_have_count(0)
    row(page, "requirements").click()
    page.locator(".view-line").filter(has_text=re.compile("status.0")).first.click()
    page.keyboard.press("End")
    page.keyboard.type(" and be user-friendly")
    expect(page.get_by_role("button", name="Warnings: 2")).to_be_visible()


def work(page: Page) -> None:
    status = page.locator(".statusbar")
    act(page, "design", "Bring Up to Date", status.filter(has_text="csv-export: design"))
    expect(page.locator(".panel .view-lines")).to_contain_text("`")
    expect(row(page, "design")).to_contain_text("running")
    type_a_vague_word(page)
    page.keyboard.press("Home")
    page.keyboard.press("F8")
    expect(page.locator(".marker-widget")).to_contain_text("user-friendly")
    picture(page, "writing")
    page.keyboard.press("Escape")
    page.keyboard.press("F1")
    page.keyboard.type("File: Revert File")
    page.get_by_role("option", name="File: Revert File").click()
    expect(page.get_by_role("button", name="Warnings: 1")).to_be_visible()
    Path(os.environ["GO_ON"]).touch()
    expect(row(page, "design")).to_contain_text("fresh")

    subprocess.run(["xc", "run", "csv-export"], check=True, capture_output=True)
    expect(row(page, "fixup")).to_contain_text("files to change")
    row(page, "review").click()
    page.get_by_role("button", name="Preview the fixups").click()
    expect(page.locator(".multiDiffEditor .line-insert").first).to_be_visible()
    picture(page, "fixups")
    page.get_by_role("button", name="Apply", exact=True).click()
    expect(row(page, "fixup")).not_to_contain_text("to change")

    fold(page, "tasks")
    row(page, "1.1").get_by_role("checkbox").click()
    expect(row(page, "1.2")).not_to_contain_text("waits")
    row(page, "1.1").click()
    expect(page.get_by_role("button", name="Tick 1.2")).to_be_visible()
    expect(page.get_by_role("button", name="Errors: 1")).to_have_count(0)
    page.get_by_role("button", name="Start Watching").click()
    expect(status).to_contain_text("watching")
    picture(page, "tasks")
    page.get_by_role("button", name="Stop Watching").click()
    expect(status).not_to_contain_text("watching")

    subprocess.run(["xc", "daemon", "stop"], check=True, capture_output=True)
    expect(status).to_contain_text("xchecker is stopped")
    subprocess.run(["xc", "daemon", "start"], check=True, capture_output=True)
    expect(status).not_to_contain_text("stopped")


def restricted(page: Page) -> None:
    expect(page.locator(".statusbar")).to_contain_text("Restricted Mode")
    type_a_vague_word(page)
    page.keyboard.press("Control+Home")
    page.get_by_role("button", name="Write design").click()
    expect(page.locator(".notifications-toasts")).to_contain_text("nothing is run in Restricted")


def unconsenting(page: Page) -> None:
    review = page.get_by_role("button", name="Review and Trust")
    act(page, "design", "Bring Up to Date", review)
    review.click()
    expect(page.get_by_role("dialog")).to_contain_text("hooks.pre_phase.design.command")
    picture(page, "trust")
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="New Spec").click()
    page.get_by_placeholder("csv-export").fill("my spec")
    expect(page.locator(".quick-input-widget")).to_contain_text("a spec id cannot hold")


def main(story: str, address: str, chromium: str) -> None:
    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        page.goto(address)
        try:
            page.get_by_role("tab", name="xchecker").click()
            expect(row(page, "requirements")).to_contain_text("fresh")
            {"work": work, "restricted": restricted, "unconsenting": unconsenting}[story](page)
        finally:
            picture(page, f"{story}-end")


if __name__ == "__main__":
    main(*sys.argv[1:])
