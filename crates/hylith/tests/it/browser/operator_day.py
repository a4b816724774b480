"""Uses the dashboard as an operator does. It takes the path of `hylith`."""

import json
import sys
from pathlib import Path

from common import PIXELS, Server, chromium, until
from playwright.sync_api import expect

CAVE_ROLE = "Gloom_Bat"


def visit(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(page.locator(f"#page-{name.lower()}")).to_be_visible()


def run(page, line, answer):
    visit(page, "Console")
    page.get_by_label("Command", exact=True).fill(line)
    page.keyboard.press("Enter")
    expect(page.get_by_role("log")).to_contain_text(answer)


def go_to(page, place):
    page.get_by_label("Go to a player").fill(place)
    page.keyboard.press("Enter")


def commands_run_in_the_chosen_world(page):
    run(page, "world add second flat", "second")
    page.get_by_label("World", exact=True).select_option("second")
    page.reload()
    expect(page.get_by_label("Command", exact=True)).to_have_attribute("placeholder", "A command in the world second, such as help")
    run(page, "spawning disable", "second> spawning disable")
    run(page, "pause", "The world is paused")
    expect(page.locator("#notices")).to_contain_text("second is paused")
    run(page, "save", "Saved")
    configs = [json.loads(Path(f"universe/worlds/{name}/config.json").read_text()) for name in ("default", "second")]
    assert [config.get("IsSpawningNPC", True) for config in configs] == [True, False]

    line = page.get_by_label("Command", exact=True)
    line.fill("half typ")
    for key, shown in [("ArrowDown", "half typ"), ("ArrowUp", "save"), ("ArrowDown", "half typ")]:
        line.press(key)
        expect(line).to_have_value(shown)

    page.get_by_label("World", exact=True).select_option("default")
    visit(page, "Health")
    expect(page.get_by_role("row", name="second Paused")).to_be_visible()
    expect(page.locator("#health")).to_contain_text("budget 2.0 GiB")
    expect(page.locator("#notices")).to_be_empty()


def each_page_has_its_own_scroll_position(page):
    def scrolled():
        return page.locator("main").evaluate("main => main.scrollTop")

    page.keyboard.press("PageDown")
    until(page, "PageDown scroll", lambda: scrolled() > 300)
    visit(page, "Spawning")
    assert scrolled() == 0
    visit(page, "Health")
    assert scrolled() > 300


def the_map_says_why_it_is_empty(page, server):
    visit(page, "Map")
    server.bring_bot("Ada")
    page.get_by_label("NPCs, hostile").uncheck()
    expect(page.locator("#names option")).to_have_count(1)
    go_to(page, "ada0")
    until(page, "the found player's ring", lambda: page.evaluate(f"() => ({PIXELS})('figures').includes(0xfff25eff)"))
    page.locator("#role").select_option(CAVE_ROLE)
    expect(page.locator("#hint")).to_contain_text("lower Height")
    swatch = page.get_by_role("listitem").filter(has_text="Not its environment").locator("i")
    expect(swatch).not_to_have_css("box-shadow", "none")

    go_to(page, "90000 90000")
    page.get_by_role("button", name="Go to the nearest land").click()
    expect(page.locator("#blank")).to_be_hidden()
    page.get_by_role("button", name="Spawn", exact=True).click()


def a_spots_answer_keeps_its_role_and_stays_current(page, server):
    page.get_by_label("Colour by").select_option("Terrain")
    page.locator("#view").click()
    spot = page.get_by_label("The examined place")
    expect(spot.get_by_role("button", name="Woolback")).to_be_visible()
    expect(spot.locator(".verdict h3")).to_have_text(CAVE_ROLE)
    spot.get_by_role("button", name="Woolback").click()
    visit(page, "Console")
    visit(page, "Map")
    expect(spot.locator(".verdict h3")).to_have_text("Woolback")
    server.type("spawning disable")
    expect(spot.locator(".verdict")).to_contain_text("IsSpawningNPC")


def a_phone_shows_what_matters(page):
    page.set_viewport_size({"width": 360, "height": 640})
    expect(page.locator(".verdict .condition")).to_be_in_viewport(ratio=1)
    visit(page, "Spawning")
    expect(page.locator(".rejections")).to_contain_text("Woolback")
    for name, part in [("Spawning", ".rejections .scroll"), ("Players", "main"), ("Health", "main")]:
        visit(page, name)
        assert page.locator(part).evaluate("part => part.scrollWidth <= part.clientWidth"), name


def a_player_is_looked_at_and_dealt_with(page, server):
    server.type("give Ada0 Rock_Stone 12")
    visit(page, "Players")
    page.get_by_role("link", name="Ada0").click()
    player = page.get_by_label("The chosen player")
    expect(player.get_by_role("row", name="Rock_Stone")).to_contain_text("12")
    player.get_by_role("button", name="Add to whitelist").click()
    expect(page.get_by_role("row", name="Ada0")).to_contain_text("Whitelisted")
    player.get_by_role("button", name="Kick").click()
    expect(player).to_contain_text("As last saved")
    expect(player.get_by_role("row", name="Rock_Stone")).to_contain_text("12")

    player.get_by_label("Reason").fill("<b>griefing</b>")
    player.get_by_label("Duration").fill("2 days")
    player.get_by_role("button", name="Ban", exact=True).click()
    expect(player.get_by_text("Banned until")).to_contain_text("<b>griefing</b>")
    player.get_by_role("button", name="Unban").click()
    expect(page.get_by_role("row", name="Ada0")).not_to_contain_text("Banned")
    page.get_by_label("Search the players").fill("zed")
    expect(page.locator("#players")).to_contain_text("Nobody here has such a name")


with Server(sys.argv[1]) as server, chromium(server.link) as context:
    page = context.new_page()
    page.goto(server.link)
    commands_run_in_the_chosen_world(page)
    each_page_has_its_own_scroll_position(page)
    the_map_says_why_it_is_empty(page, server)
    a_spots_answer_keeps_its_role_and_stays_current(page, server)
    a_phone_shows_what_matters(page)
    a_player_is_looked_at_and_dealt_with(page, server)

    # With nobody online, no land ticks.
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(f"{server.site}#map?role=Woolback")
    expect(page.locator("#hint")).to_contain_text("No land in view ticks")
