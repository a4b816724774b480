"""Suspends and restarts a server under each page of its dashboard. It takes the path of `hylith`."""

import signal
import sys
from pathlib import Path

from common import Server, chromium, until, write
from playwright.sync_api import expect

TEXTS = {
    "map": "Moon phase",
    "players": "Nobody has been here",
    "spawning": "No rule has been tried",
    "health": "Ticks a second",
    "packs": "Nothing is wrong",
    "console": "Booted",
}
ROLE = {
    "Type": "Generic",
    "Appearance": "Woolback",
    "MaxHealth": 20,
    "NameTranslationKey": "newcomer",
    "MotionControllerList": [{"Type": "Walk"}],
}


def expect_all(tabs, trouble):
    """Every page is dimmed under a banner with that text, or is neither if there is none."""
    for tab in tabs.values():
        if trouble:
            expect(tab.get_by_role("alert")).to_contain_text(trouble)
        else:
            expect(tab.get_by_role("alert")).to_be_hidden()
        expect(tab.locator("main")).to_have_css("opacity", "0.45" if trouble else "1")


def is_at_end(console):
    return console.get_by_role("log").evaluate("log => log.scrollHeight - log.scrollTop - log.clientHeight < 2")


with Server(sys.argv[1]) as server, chromium(server.link) as context:
    tabs = {name: context.new_page() for name in TEXTS}
    tabs["map"].goto(server.link)
    for name, tab in tabs.items():
        # The other tabs get the token from the first.
        tab.goto(f"{server.site}#{name}")
        expect(tab.locator("main > section:visible")).to_contain_text(TEXTS[name])
    console = tabs["console"]
    server.type("help")
    expect(console.get_by_role("log")).to_contain_text("tempban")

    server.process.send_signal(signal.SIGSTOP)
    expect_all(tabs, "not answering")
    server.process.send_signal(signal.SIGCONT)
    expect_all(tabs, None)

    server.stop()
    expect_all(tabs, "may have stopped")
    write("mods/New/manifest.json", {"Group": "Test", "Name": "New"})
    write("mods/New/Server/NPC/Roles/Newcomer.json", ROLE)
    write("mods/New/Server/NPC/Roles/Broken.json", {**ROLE, "MaxHealth": "many"})
    server.start()
    expect_all(tabs, None)
    expect(tabs["packs"].locator("#packs")).to_contain_text("Broken.json")
    expect(tabs["packs"].locator("#packs")).not_to_contain_text("Nothing is wrong")
    assert "`" not in tabs["packs"].locator("#packs").inner_text()
    expect(tabs["map"].locator("#role")).to_contain_text("Newcomer")
    expect(console.get_by_role("log")).to_contain_text("The server has restarted")

    server.bring_bot("Late")
    expect(tabs["players"].locator("#players")).to_contain_text("Late0")
    expect(tabs["health"].locator("#health")).to_contain_text("Late0")
    expect(tabs["spawning"].locator("#spawning")).to_contain_text("Meadow_Grazers")
    expect(console.get_by_role("log")).to_contain_text("Late0")
    until(console, "the log follow its end", lambda: is_at_end(console))

    # More lines than the server keeps go by while the page is not looking.
    console.get_by_role("link", name="Packs").click()
    server.type("help\n" * 40 + "say that was all")
    until(console, "the last line", lambda: "that was all" in Path("output").read_text())
    console.get_by_role("link", name="Console").click()
    expect(console.get_by_role("log")).to_contain_text("Lines left out here")
