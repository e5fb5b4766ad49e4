"""A real server and a real browser, for the browser tests and the benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import Error, expect, sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.waiting import PATIENCE_S, wait_until

ROOT = Path(__file__).resolve().parents[1]
SCREEN = {"width": 1366, "height": 768}
PATIENCE_MS = 1000 * PATIENCE_S


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """`streamlit run SCRIPT` on a port of its own, which a restart keeps."""

    def __init__(
        self, workspace, *options, script="app.py", database_url="", command=None, cwd=ROOT, base=""
    ):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}{base}"
        options += (f"--server.baseUrlPath={base}",)
        command = command or [sys.executable, "-m", "streamlit", "run", str(script)]
        self.command = [*command, f"--server.port={self.port}", "--server.headless=true", *options]
        self.env = os.environ | {"ODM_WORKSPACE": str(workspace), "ODM_DATABASE_URL": database_url}
        self.cwd = cwd

    def start(self):
        self.process = subprocess.Popen(
            self.command, cwd=self.cwd, env=self.env, stdout=subprocess.DEVNULL
        )
        try:
            wait_until(self._answers)
        except BaseException:
            self.kill()
            raise
        return self

    def _answers(self):
        assert self.process.poll() is None, "the server did not start"
        with suppress(OSError), urllib.request.urlopen(f"{self.url}/_stcore/health", timeout=5):
            return True

    def kill(self, *_):
        self.process.kill()
        self.process.wait(PATIENCE_S)

    __enter__, __exit__ = start, kill


@contextmanager
def chromium():
    quiet = ["--disable-gpu", "--disable-quic", "--enable-unsafe-swiftshader"]
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        yield browser
        browser.close()


class _Runs:
    """Follows a page's socket, which alone shows that a run has been asked for and is not over."""

    def __init__(self, page):
        self.asked = self.running = self.connected = False
        page.on("websocket", self._follow)

    @property
    def over(self):
        return not (self.asked or self.running)

    def _follow(self, socket):
        self.asked, self.running, self.connected = True, False, True
        socket.on("close", lambda _: setattr(self, "connected", False))
        socket.on("framesent", lambda data: self._sent(BackMsg.FromString(data)))
        socket.on("framereceived", lambda data: self._received(ForwardMsg.FromString(data)))

    def _sent(self, message):
        self.asked |= message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun

    def _received(self, message):
        if message.HasField("new_session"):
            self.asked, self.running = False, True
        elif message.HasField("script_finished"):
            self.running = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN


def new_page(browser, *, hurried=False, **options):
    """With cookies of its own, as another person's computer has.

    During a run, Streamlit shows old and new elements side by side, and replaces them under the
    pointer. Unless it is `hurried`, a page lets each run end before a locator acts or is checked.
    """
    page = browser.new_context(viewport=SCREEN, **options).new_page()
    page.set_default_timeout(PATIENCE_MS)
    page.runs, page.hurried = _Runs(page), hurried

    def let_the_run_end():
        with suppress(Error):  # the page has been left
            wait_until(lambda: page.hurried or not page.runs.connected or _is_quiet(page))

    if not hurried:
        page.add_locator_handler(page.get_by_test_id("stApp"), let_the_run_end, no_wait_after=True)
    return page


@contextmanager
def hurrying(page):
    """For a page that plays, and so may never be quiet."""
    page.hurried = True
    yield
    page.hurried = False


# After the next frame, by which time the page has sent whatever the last input made it ask for.
_DRAWN = """async () => {
  await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  return !!document.querySelector("[data-test-script-state=notRunning]")
    && !document.querySelector("[data-stale=true], [data-testid=stSkeleton]");
}"""


def _is_quiet(page):
    over = page.runs.over
    return page.evaluate(_DRAWN) and over and page.runs.over


def settle(page):
    """Wait until every run that the page has asked for is over, and drawn."""
    page.locator("[data-testid=stApp] h1").first.wait_for()
    wait_until(lambda: page.evaluate(_DRAWN) and _is_quiet(page))


def visit(page, url):
    page.goto(url)
    settle(page)


def sign_in(page, url, name, password):
    page.goto(url)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    settle(page)


# A section that is still unfolding is clipped, and scrolls back once it is open.
_UNFOLDED = "() => ![...document.querySelectorAll('details')].some(each => each.style.height)"


def choose(page, label, option):
    """An open list closes when anything scrolls or is redrawn, so all that must be over first."""
    box = page.get_by_role("combobox", name=label)
    box.wait_for()
    settle(page)
    page.wait_for_function(_UNFOLDED)
    box.click(trial=True)  # scrolls to it, again and again while a toast covers it
    settle(page)
    box.click()
    page.get_by_role("option", name=option).first.click()
    settle(page)


def ready_ballot(page):
    """Once it takes an answer: one that comes too soon after the last counts as a bounce."""
    ballot = page.locator(".ballot[data-token]")
    wait_until(lambda: ballot.evaluate("node => node.parentNode.component.ready"))
    return ballot


def press_for_next(page, key):
    """Answer the ballot on screen, and wait until the server has replaced it."""
    token = ready_ballot(page).get_attribute("data-token")
    page.keyboard.press(key)
    page.locator(f'.ballot[data-token="{token}"]').wait_for(state="detached")
