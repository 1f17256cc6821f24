"""The page in Chromium, by keyboard: served, and as a packet."""

import re
import signal
import subprocess
import urllib.error
import urllib.request

import pytest
from bs4 import BeautifulSoup

from pgmcourse.grading.gradebook.writer import write
from pgmcourse.grading.reports.feedback import comment_html
from tests.grading.desk import WRITTEN

pytestmark = pytest.mark.slow
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)


class Server:
    def __init__(self, desk):
        self.desk, self.port = desk, 0

    def start(self):
        command = self.desk.command_line("mark", "--port", self.port, "--no-browser", "--marker", "Kim")
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().split()[1]
        self.port = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/\?token=\w{48}", self.address)[1]

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        self.process.communicate(timeout=60)
        return self.process.returncode


@pytest.fixture
def server(four):
    server = Server(four)
    server.start()
    yield server
    if server.process.returncode is None:
        server.stop()


@pytest.fixture
def tab(browser_page):
    """Opens tabs of one browser. No script may fail in any."""
    errors = []

    def opened(address):
        page = browser_page.context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda said: "Failed to load" in said.text or errors.append(said.text))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(address)
        expect(page.locator("#points")).to_be_enabled()
        return page

    yield opened
    assert errors == []


def press(page, *keys):
    for key in keys:
        expect(page.locator("#points")).to_be_enabled()
        page.keyboard.press(key)


def enter(page, key, text, end="Enter"):
    press(page, key)
    page.keyboard.type(text)
    page.keyboard.press(end)


def saved(page):
    expect(page.locator("#status")).to_have_text("✓ Saved")


def test_marking_a_class(four, server, tab):
    page = tab(server.address)
    assert not re.search(r"\b(ann|bob|cy|dee)\b", page.inner_text("body"))
    expect(page.locator("#reference")).to_contain_text("is as good as")
    enter(page, "/", "ann")
    press(page, "s")
    expect(page.locator("#together")).to_contain_text("2 identical")
    press(page, "1")
    enter(page, "c", "Why does $x^2$ matter?", "Escape")
    expect(page.locator("#preview msup")).to_be_visible()

    enter(page, "/", "cy")
    for wrong in ("70", "-1", "1e0", "1,000"):
        enter(page, "m", wrong)
        expect(page.locator("#say")).to_contain_text("was not saved")
        press(page, "Escape")
    enter(page, "m", "0,5")
    press(page, "r", "Enter", "f", "u", "Enter")
    expect(page.locator("#whose")).to_have_text("dee")
    press(page, "1", "2", "q")
    enter(page, "/", "cy")
    page.reload()  # and the others, whose code is identical, are still left out
    enter(page, "m", "1")
    enter(page, "e", "3")
    saved(page)
    assert four.scores() == {"ann": 9, "bob": 9, "cy": 10.5, "dee": 10}

    press(page, "Q", "i", "Tab")
    page.keyboard.type("0.25\n")
    expect(page.locator("#editor")).to_be_hidden()
    assert four.scores() == {"ann": 8.25, "bob": 8.25, "cy": 10.5, "dee": 9.25}
    assert server.stop(signal.SIGINT) == 0
    assert ["<msup>" in four.page(student).read_text() for student in ("bob", "cy", "dee")] == [True, True, False]


def test_a_stopped_server_and_a_reload_lose_nothing(four, server, tab):
    page = tab(server.address)
    enter(page, "/", "cy")
    enter(page, "c", "Half a thou", "g")
    page.reload()
    expect(page.locator("#comment")).to_have_value("Half a thoug")
    saved(page)
    server.stop()
    press(page, "1")
    expect(page.locator("#status")).to_contain_text("1 mark not saved")
    server.start()
    saved(page)
    assert four.scores()["cy"] == 9

    server.stop()
    press(page, "2")
    page.close()
    four.course.gradebook.with_name("gradebook.db.token").unlink()
    server.start()
    saved(tab(server.address))
    assert four.scores()["cy"] == 10


def test_two_tabs_conflict_and_a_new_answer_needs_a_look(four, server, tab):
    first, second = tab(server.address), tab(server.address)
    for page in (first, second):
        enter(page, "/", "cy")
    with write(four.course, four.assignment):  # as a run of `grade` holds it
        press(first, "f")
        saved(first)
    expect(second.locator("#alarm")).to_contain_text("Kim has just marked this: 2 / 2")
    press(second, "0")
    expect(second.locator("#alarm")).to_contain_text("Conflict")
    assert four.scores()["cy"] == 10
    press(second, "y")
    saved(second)
    press(first, "1")
    expect(first.locator("#alarm")).to_contain_text("Conflict")
    press(first, "t")
    expect(first.locator("#points")).to_have_value("0")
    assert four.scores()["cy"] == 8

    four.hand_in("cy", four.right(**{WRITTEN: "Zero after all."}))
    four.run("grade")
    expect(first.locator("#alarm")).to_contain_text("A new answer")
    press(first, "t")
    expect(first.locator("#answer")).to_have_text("Zero after all.")
    enter(first, "c", "Hm.", "Escape")
    saved(first)
    assert four.scores()["cy"] is None
    press(first, "y")
    saved(first)
    assert four.scores()["cy"] == 8


def test_every_request_needs_the_token(server):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for path, body in [("", None), ("", b"{}"), ("work", b"{}"), ("save?token=%C3%A9", b"{}"), ("rubric", b"{}")]:
        with pytest.raises(urllib.error.HTTPError, match="403"):
            direct.open(f"http://127.0.0.1:{server.port}/{path}", body)
    with pytest.raises(urllib.error.HTTPError, match="409"):
        direct.open(server.address.replace("/?", "/save?"), b'{"changes": 3}')


def test_a_packet_previews_markdown_as_the_student_will_see_it_and_keeps_html_as_text(four, tab):
    packet = four.folder / "packet.html"
    four.run("mark", "--packet", packet)
    page = tab(packet.as_uri())
    comment = (
        "**Good**, but $a*b$ and $c*d$ are *not* `x < 1 & y`.\nSee 2\\*3.\n\n"
        "- one\n- ~~two~~\n\n3. three\n\n> said\n\n| p | q |\n|---|---|\n| 1 | **2** |\n\n```\nif a < b:\n```"
    )
    page.fill("#comment", comment)
    expect(page.locator("#preview svg")).to_have_count(2)
    ours, theirs = (BeautifulSoup(html, "html.parser") for html in (page.inner_html("#preview"), comment_html(comment)))
    for tag in ("strong", "em", "p code", "br", "ul li", "ol[start='3']", "s", "blockquote", "th", "td", "pre"):
        found, wanted = ([each.get_text().strip() for each in soup.select(tag)] for soup in (ours, theirs))
        assert found == wanted != [], tag
    expect(page.locator("#preview")).to_contain_text("See 2*3.")

    typed = '<img src="x.png"> <b>bold</b> ![alt](x.png)'
    page.fill("#comment", f"So {typed} [link](x.html)")
    expect(page.locator("#preview")).to_have_text(f"So {typed} link")
    expect(page.locator("#preview :is(img, b, a)")).to_have_count(0)


def test_a_packet_works_from_a_file(four, tab):
    packet = four.folder / "packet.html"
    four.run("mark", "--packet", packet, "--names")
    page = tab(packet.as_uri())
    enter(page, "/", "ann")
    press(page, "s", "f")
    enter(page, "/", "cy")
    press(page, "2")
    enter(page, "m", "0.1")
    enter(page, "c", 'Née "$\\frac12$" <b>😀', "!")
    expect(page.locator("#preview svg")).to_be_visible()
    page.reload()
    expect(page.locator("#comment")).to_have_value('Née "$\\frac12$" <b>😀!')
    expect(page.locator("#preview svg")).to_be_visible()
    press(page, "w")
    page.keyboard.type("Zoë\n")
    with page.expect_download() as download:
        press(page, "w")
    download.value.save_as(marks := four.folder / download.value.suggested_filename)
    assert "3 marks merged" in four.run("mark", "--merge", marks)
    assert four.scores() == {"ann": 10, "bob": 10, "cy": 8.1, "dee": None}

    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.locator("#progress")).to_have_text("0 of 4 done")
    page.set_input_files("#upload", marks)
    expect(page.locator("#progress")).to_have_text("3 of 4 done")
    press(page, "0")
    with page.expect_download() as download:
        press(page, "w")
    assert four.run("mark", "--merge", download.value.path()) == "1 mark merged, and 2 already in.\n"
    assert four.scores()["cy"] == 8
