"""Uses a demo's dashboard in Chromium. It takes the link, and a line that a player has said."""

import sys

from common import PIXELS, chromium, until
from playwright.sync_api import expect

SHADES = f"() => new Set(({PIXELS})('ground')).size"
# Where the colour of peaceful NPCs is, as one number, and how much of it there is.
NPCS = f"""() => ({PIXELS})('figures').reduce(
    ([place, count], pixel, at) => pixel === 0xff4dd8ff ? [place + at, count + 1] : [place, count], [0, 0])"""
# Where on the page a peaceful NPC is that no panel covers.
NPC_DOT = f"""() => {{
    const {{ left, top, width }} = document.getElementById("figures").getBoundingClientRect();
    const at = ({PIXELS})('figures').findIndex(
        (pixel, at) => pixel === 0xff4dd8ff && at % width > 270 && at % width < width - 410);
    return at >= 0 && [left + at % width, top + Math.floor(at / width) + 2];
}}"""


def use_map(page):
    until(page, "terrain", lambda: page.evaluate(SHADES) > 100)
    seen = [page.evaluate(NPCS)]

    def an_npc_moved():
        seen.append(page.evaluate(NPCS))
        (before, had), (now, has) = seen[-2:]
        # One that came or went would change the amount by 20 or more.
        return had > 20 and abs(has - had) < 10 and now != before

    until(page, "an NPC move", an_npc_moved)
    # A click on an NPC would show that instead of the spot.
    page.get_by_label("NPCs, hostile").uncheck()
    page.locator("#view").click()
    spot = page.get_by_label("The examined place")
    spot.get_by_role("button", name="Woolback").click()
    for text in ("Meadow_Grazers", "Needs:", "Env_Zone1_"):
        expect(spot).to_contain_text(text)
    page.keyboard.press("Escape")
    expect(spot).to_be_hidden()
    page.locator("#view").press("Enter")
    expect(spot).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_label("NPCs, hostile").check()

    def a_tree_is_shown():
        dot = page.evaluate(NPC_DOT)
        if dot:
            page.mouse.click(*dot)
            page.wait_for_timeout(1000)
        return "Its latest thought" in spot.inner_text()

    until(page, "an NPC's tree", a_tree_is_shown)
    for text in ("State", "Template_Starter_", "Needs:"):
        expect(spot).to_contain_text(text)


def use_pages(page, chat):
    for name, text in [("Spawning", "Meadow_Grazers"), ("Health", "Walker0"), ("Packs", "Hylith:Starter")]:
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator("main > section:visible")).to_contain_text(text)
    page.get_by_role("link", name="Console").click()
    page.get_by_label("Command", exact=True).fill("who")
    page.keyboard.press("Enter")
    log = page.get_by_role("log")
    expect(log).to_contain_text("1 online: Walker0")
    expect(log).to_contain_text(chat)
    assert log.locator("img, b, script").count() == 0


def main():
    link, chat = sys.argv[1:]
    with chromium(link) as context:
        page = context.new_page()
        page.goto(link.split("=")[0] + "=wrong")
        expect(page.get_by_text("refused the token")).to_be_visible()
        page.goto(link)
        use_map(page)
        assert "token" not in page.url
        use_pages(page, chat)


main()
