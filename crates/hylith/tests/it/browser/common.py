"""What the browser tests share: Chromium, and a server in the current folder that they can stop and start."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

TOKEN = "a-token-for-this-test"
PIXELS = """(id) => {
    const canvas = document.getElementById(id);
    return new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width || 1, canvas.height || 1).data.buffer);
}"""


def until(page, what, holds):
    for _ in range(600):
        if holds():
            return
        page.wait_for_timeout(100)
    raise AssertionError(f"never saw {what}")


@contextmanager
def chromium(link):
    """A browser context in which no page may fail, open a dialog, or call any site but that of the link."""
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH"
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        context = playwright.chromium.launch(executable_path=program, args=quiet).new_context()
        context.set_default_timeout(60_000)
        faults = []
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("dialog", lambda dialog: faults.append(dialog.message))
        context.on("request", lambda request: request.url.startswith(link.split("#")[0]) or faults.append(request.url))
        yield context
        assert not faults, faults


def write(path, value):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(value if isinstance(value, str) else json.dumps(value))


class Server:
    """`hylith serve` on a flat meadow, with a lasting token and the same dashboard port at each start."""

    def __init__(self, program):
        self.program, self.children = program, []
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.site = f"http://127.0.0.1:{self.port}/"
        self.link = f"{self.site}#token={TOKEN}"
        meadow = {"From": 0, "To": 1, "BlockType": "Soil_Grass", "Environment": "Env_Zone1_Plains"}
        layers = [meadow, {**meadow, "From": 1, "To": 320, "BlockType": "Empty"}]
        write("universe/worlds/default/config.json", {"Version": 4, "WorldGen": {"Type": "Flat", "Layers": layers}})

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        for child in self.children:
            child.kill()
            child.wait()

    def run(self, flags, **options):
        self.children.append(subprocess.Popen([self.program, *flags.split()], text=True, **options))
        return self.children[-1]

    def start(self):
        flags = f"serve --auth-mode insecure --bind 127.0.0.1:0 --dashboard {self.port} --memory-budget 2G"
        with open("output", "w") as output:
            self.process = self.run(flags, env={"HYLITH_DASHBOARD_TOKEN": TOKEN}, stdin=subprocess.PIPE, stdout=output)
        while "Booted!" not in (log := Path("output").read_text()):
            assert self.process.poll() is None, log
            time.sleep(0.05)
        self.address = log.split("Listening on ")[1].split()[0]

    def type(self, line):
        print(line, file=self.process.stdin, flush=True)

    def stop(self):
        self.type("stop")
        assert self.process.wait() == 0

    def bring_bot(self, name):
        """The player is called `name` with a 0 after it, and stays near the spawn point."""
        flags = f"bot --server {self.address} --name {name} --scenario crowd --radius 2 --seconds 600"
        self.run(flags, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
