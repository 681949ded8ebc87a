"""A real server on loopback and a real Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect, sync_playwright

from evalcore.classroom.people import access, roster
from evalcore.classroom.people.roles import INSTRUCTOR
from evalcore.ui.server.menu import MENU

PASSPHRASE = "four plain test words"
PHONE = {"width": 390, "height": 800}
ROOT = Path(__file__).parents[2]
# While a fold slides open, what is in it can move away between a click's press and its release.
NO_SLIDING = """{
    const animate = Element.prototype.animate;
    Element.prototype.animate = function (frames) { return animate.call(this, frames, 0); };
}"""
expect.set_options(timeout=60_000)


def patiently(steps):
    """A redraw that is still on its way can close a menu that was just opened."""
    for _ in range(10):
        with suppress(PlaywrightTimeout):
            return steps()
    return steps()


class Visit:
    """One browser tab on the app."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.main = page.get_by_test_id("stMain")
        page.add_init_script(NO_SLIDING)

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        return self.settled()

    def sign_in(self, secret):
        """Without loading the app."""
        reply = self.page.request.post(f"{self.url}/sign-in", form={"secret": secret}, max_redirects=0)
        assert reply.status == 303
        return self

    def menu(self, title):
        """Go to a page by its entry in the sidebar, and then by its tab if it has one."""
        entry = next(each for each in MENU if title in [each.title, *(tab.title for tab in each.tabs)])
        tab = self.page.locator(".st-key-tabs").get_by_role("link", name=title, exact=True)
        if not tab.count():
            unfold = self.page.get_by_test_id("stExpandSidebarButton")
            if unfold.is_visible():
                unfold.click()
            link = self.page.locator(".st-key-menu a").filter(
                has=self.page.get_by_text(entry.title, exact=True)
            )
            path = link.get_attribute("href").split("?")[0].rpartition("/")[2]
            link.click()
            self.page.wait_for_url(lambda url: urlsplit(url).path == f"/{path}")
            self.settled()
            if title == entry.title or any(t.file == path and t.title == title for t in entry.tabs):
                return self
        tab.click()
        return self.settled()

    def settled(self):
        expect(self.page.get_by_test_id("stMainBlockContainer")).not_to_be_empty()
        self.page.wait_for_timeout(300)
        expect(self.page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        expect(self.page.get_by_test_id("stException")).to_have_count(0)
        expect(self.main).not_to_contain_text("could not be drawn")
        return self

    def click(self, name):
        self.page.get_by_role("button", name=name).or_(
            self.page.get_by_role("radio", name=name)
        ).first.click()
        return self.settled()

    def type(self, label, text):
        box = self.page.get_by_label(label, exact=True).and_(self.page.locator("input, textarea"))
        box.fill(text)
        box.blur()
        return self.settled()

    def close_dialog(self):
        self.page.get_by_role("dialog").get_by_role("button", name="Close").click()
        return self.settled()

    def choose(self, label, text):
        box = self.page.get_by_role("combobox", name=label)
        box.click()
        box.fill(text)
        self.page.get_by_role("option").first.click()
        self.page.keyboard.press("Escape")
        return self.settled()

    def upload(self, label, *paths):
        self.page.get_by_test_id("stFileUploader").filter(has_text=label).locator("input").set_input_files(
            paths
        )
        self.page.wait_for_timeout(700)
        return self.settled()

    def download(self, name):
        with self.page.expect_download(timeout=90_000) as download:
            self.page.get_by_role("button", name=name).first.click()
        return Path(download.value.path()).read_bytes()

    def says(self, text):
        expect(self.page.get_by_role("dialog")).to_contain_text(text)
        return self

    def shows(self, text, timeout=60):
        expect(self.main).to_contain_text(text, timeout=timeout * 1000)
        return self


@contextmanager
def serving(home, *options):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        "app.py",
        f"--server.port={port}",
        "--server.headless=true",
    ]
    server = subprocess.Popen([*command, *options], cwd=ROOT, env=os.environ | {"EVALCORE_HOME": str(home)})
    try:
        while server.poll() is None:
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        assert server.poll() is None, "the app did not start"
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("EVALCORE_TEST_BROWSER") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if path is None:
        pytest.skip("needs Chromium on PATH, or its path in EVALCORE_TEST_BROWSER")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """(address, home folder) of an app that a module's tests share."""
    home = tmp_path_factory.mktemp("served")
    with serving(home) as url:
        yield url, home


class Course:
    """A served app with a passphrase. This process shares its home folder."""

    def __init__(self, browser, url, home):
        self.browser, self.url, self.home, self.contexts = browser, url, home, []

    def enrol(self, *ids):
        """The codes by id."""
        rows = "".join(f"{key},Student {key}\n" for key in ids)
        return roster.enrol(INSTRUCTOR, f"id,name\n{rows}".encode(), "roster.csv")

    def guest(self, viewport=None):
        """A tab in a browser of its own."""
        self.contexts.append(self.browser.new_context(viewport=viewport or {"width": 1280, "height": 720}))
        self.contexts[-1].set_default_timeout(60_000)
        return Visit(self.contexts[-1].new_page(), self.url)

    def instructor(self):
        return self.guest().sign_in(PASSPHRASE)

    def student(self, key, viewport=None):
        """Enrolled if need be, and signed in with a new code."""
        code = roster.reissue(INSTRUCTOR, key) if roster.find(key) else self.enrol(key)[key]
        return self.guest(viewport).sign_in(code)


@pytest.fixture
def course(browser, server, monkeypatch):
    """The module's server, which asks for a passphrase from now on."""
    monkeypatch.setenv("EVALCORE_HOME", str(server[1]))
    access.set_passphrase(PASSPHRASE)
    served = Course(browser, *server)
    yield served
    for context in served.contexts:
        context.close()


@pytest.fixture
def visit(browser, server, monkeypatch):
    url, home = server
    monkeypatch.setenv("EVALCORE_HOME", str(home))
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(60_000)
    requested = []
    context.on("request", lambda request: requested.append(request.url))
    yield Visit(context.new_page(), url)
    context.close()
    assert [address for address in requested if not address.startswith((url, "data:", "blob:"))] == []
