"""The page's server: on loopback, behind a token. It holds nothing, so it can stop or restart at any moment."""

import asyncio
import errno
import os
import secrets
import signal
import socket
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, RequestHandler

from pgmcourse.grading.course import Course, GradingError
from pgmcourse.grading.gradebook.reader import read
from pgmcourse.grading.gradebook.writer import marking
from pgmcourse.grading.marking import changes
from pgmcourse.grading.marking.changes import checked
from pgmcourse.grading.marking.document import document
from pgmcourse.grading.marking.part import Part
from pgmcourse.grading.marking.view import Json, View, mark_json, short_hash
from pgmcourse.grading.notebooks.assignment import Assignment, load_assignment
from pgmcourse.grading.notebooks.notes import Item
from pgmcourse.grading.reports.feedback import Pages, comment_html
from pgmcourse.grading.text import safe_name

TOKEN_HOURS = 12
NEARBY_PORTS = 20


@lru_cache(maxsize=1)
def _assignment(course: Course, name: str, _changed: int) -> Assignment:
    return load_assignment(course, name)


class Desk:
    """What the page can ask for. Each call opens the gradebook afresh, and waits for no run of `grade`."""

    def __init__(self, course: Course, name: str, part: Part, marker: str) -> None:
        self.course, self.name, self.part, self.marker = course, name, part, marker
        self.unpublished: set[str] = set()

    @property
    def assignment(self) -> Assignment:
        return _assignment(self.course, self.name, self.course.solution(self.name).stat().st_mtime_ns)

    def page(self) -> str:
        with read(self.course, self.assignment) as book:
            return document(View(book), ["online.js"], {"marker": self.marker})

    def everything(self, asked: Json) -> Json:
        """Only the stamp, if the page has it already."""
        watched = (self.course.gradebook, self.course.solution(self.name))
        stamp = short_hash(*(path.stat().st_mtime_ns for path in watched), self.part, time.time() // 60)
        if asked.get("stamp") == stamp:
            return {"stamp": stamp}
        with read(self.course, self.assignment) as book:
            return self.part.of(View(book).everything()) | {"stamp": stamp}

    def work(self, asked: Json) -> Json:
        with read(self.course, self.assignment) as book:
            view, key = View(book), str(asked.get("student"))
            return view.work(key) if key in view.owners else {"answers": {}, "outputs": []}

    def save(self, batch: Json) -> Json:
        with marking(self.course, self.assignment) as book:
            owners, asked = View(book).owners, changes.changes_in(checked(batch, changes.CHANGES))
            with book.together():
                outcomes = [changes.record(book, owners.get(change.key), change) for change in asked]
        self.unpublished |= {owners[change.key] for change in asked if change.key in owners}
        return {"outcomes": [vars(outcome) | {"last": mark_json(outcome.last)} for outcome in outcomes]}

    def rubric(self, edit: Json) -> Json:
        checked(edit, changes.RUBRIC)
        items, seen = ([Item(i["id"], i["points"], i["text"]) for i in edit[key]] for key in ("items", "seen"))
        with marking(self.course, self.assignment) as book:
            book.edit_rubric(edit["question"], items, safe_name(edit["marker"]), seen)
            self.unpublished |= set(View(book).owners.values())
        return {}

    def preview(self, asked: Json) -> Json:
        return {"html": comment_html(checked(asked, changes.COMMENT)["text"])}

    def publish(self) -> None:
        """Bring up to date the feedback of those whose marks have changed."""
        owners, self.unpublished = self.unpublished, set()
        try:
            if owners:
                with read(self.course, self.assignment) as book:
                    Pages(book).publish([student for owner in owners for student in book.partners(owner)])
        except (GradingError, OSError) as error:
            print(f"The marks are saved, but the feedback is not up to date: {error}", file=sys.stderr)


class _Handler(RequestHandler):
    """The token comes with every request and there is no cookie, so another site's page can do nothing here."""

    def initialize(self, desk: Desk, token: str, worker: ThreadPoolExecutor) -> None:
        self.desk, self.token, self.worker = desk, token, worker

    def set_default_headers(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Content-Security-Policy", "frame-ancestors 'none'")

    def prepare(self) -> None:
        if not secrets.compare_digest(self.get_query_argument("token", "").encode(), self.token.encode()):
            self._refuse(403, "Open the address that `pgmcourse mark` printed last.")
        elif self.get_query_argument("assignment", self.desk.name) != self.desk.name:
            self._refuse(409, f"`pgmcourse mark` is now serving {self.desk.name}. Start it again for this assignment.")

    def _refuse(self, status: int, why: str) -> None:
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(why.encode(errors="replace"))

    async def _answer(self, call: Callable[[], Json | str], worker: ThreadPoolExecutor | None) -> None:
        try:
            self.finish(await asyncio.get_running_loop().run_in_executor(worker, call))
        except (GradingError, OSError) as error:
            self._refuse(409, str(error))

    async def get(self, _action: str) -> None:
        await self._answer(self.desk.page, None)

    async def post(self, action: str) -> None:
        def call() -> Json:
            return getattr(self.desk, action or "everything")(checked(changes.parse(body), {"type": "object"}))

        body, writes = self.request.body, action in ("save", "rubric")
        await self._answer(call, self.worker if writes else None)
        if writes:
            self.worker.submit(self.desk.publish)


def _token(course: Course) -> str:
    """It outlasts a restart, so that an open page can send what it has kept."""
    path = course.gradebook.with_name("gradebook.db.token")
    with suppress(FileNotFoundError):
        if time.time() - path.stat().st_mtime < TOKEN_HOURS * 3600 and len(token := path.read_text()) == 48:
            return token
        path.unlink()
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(token := secrets.token_hex(24))
    return token


def _listen(port: int) -> list[socket.socket]:
    for nearby in range(port, min(port + NEARBY_PORTS, 65536)):
        try:
            return bind_sockets(nearby, "127.0.0.1")
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
    raise GradingError(f"Port {port} and those after it are taken. Try another with --port.")


async def _run(desk: Desk, port: int, announce: Callable[[str], None]) -> None:
    token, sockets, stop = _token(desk.course), _listen(port), asyncio.Event()
    with suppress(NotImplementedError):  # on Windows, Ctrl-C is an exception
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    with ThreadPoolExecutor(1) as worker:
        routes = [(r"/(|work|save|rubric|preview)", _Handler, {"desk": desk, "token": token, "worker": worker})]
        server = HTTPServer(Application(routes, log_function=lambda _: None), max_body_size=50_000_000)
        server.add_sockets(sockets)
        announce(f"http://127.0.0.1:{sockets[0].getsockname()[1]}/?token={token}")
        await stop.wait()
        server.stop()
        await server.close_all_connections()


def serve(course: Course, name: str, part: Part, marker: str, port: int, announce: Callable[[str], None]) -> None:
    """Run until interrupted. `announce` is given the address, with its token."""
    desk = Desk(course, name, part, marker)
    with marking(course, desk.assignment) as book:
        desk.everything({})  # refuses if there is nothing to mark
        book.sync()
    with suppress(KeyboardInterrupt):
        asyncio.run(_run(desk, port, announce))
    with marking(course, desk.assignment) as book:
        book.back_up("marked")
        Pages(book).publish()
