"""A real server and a real browser, for the browser tests and the benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[1]
SCREEN = {"width": 1366, "height": 768}
PATIENCE_MS = 60_000


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """`streamlit run SCRIPT` on a port of its own, which a restart keeps."""

    def __init__(
        self, workspace, *options, script="app.py", database_url="", command=None, cwd=ROOT
    ):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        command = command or [sys.executable, "-m", "streamlit", "run", str(script)]
        self.command = [*command, f"--server.port={self.port}", "--server.headless=true", *options]
        self.env = os.environ | {"ODM_WORKSPACE": str(workspace), "ODM_DATABASE_URL": database_url}
        self.cwd = cwd

    def start(self):
        self.process = subprocess.Popen(
            self.command, cwd=self.cwd, env=self.env, stdout=subprocess.DEVNULL
        )
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), urllib.request.urlopen(f"{self.url}/_stcore/health", timeout=5):
                return self
            time.sleep(0.1)
        self.kill()
        raise RuntimeError("the server did not start")

    def kill(self, *_):
        self.process.kill()
        self.process.wait()

    __enter__, __exit__ = start, kill


@contextmanager
def chromium():
    quiet = ["--disable-gpu", "--disable-quic", "--enable-unsafe-swiftshader"]
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        yield browser
        browser.close()


def new_page(browser):
    """With cookies of its own, as another person's computer has."""
    page = browser.new_context(viewport=SCREEN).new_page()
    page.set_default_timeout(PATIENCE_MS)
    return page


def settle(page):
    """Wait until the page's script has run to its end."""
    idle = page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]')
    page.locator("h1").first.wait_for()
    for _ in range(2):
        page.wait_for_timeout(200)
        idle.wait_for()


def visit(page, url):
    page.goto(url)
    settle(page)


def sign_in(page, url, name, password):
    page.goto(url)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    settle(page)


def choose(page, label, option):
    wanted = page.get_by_role("option", name=option).first
    for attempts_left in reversed(range(5)):  # the list closes if the page is still moving
        page.get_by_role("combobox", name=label).click()
        try:
            wanted.click(timeout=4000)
            break
        except PlaywrightTimeout:
            if not attempts_left:
                raise
    settle(page)


def press_for_next(page, key):
    """Answer the ballot on screen, and wait until the server has replaced it."""
    token = page.locator(".ballot").get_attribute("data-token")
    page.wait_for_timeout(260)  # a quicker press counts as a bounce of the last one
    page.keyboard.press(key)
    page.locator(f'.ballot[data-token="{token}"]').wait_for(state="detached")
