"""Raters who use the real page over HTTP, for tests and benchmarks."""

import re
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from evalcore.classroom.people.roles import INSTRUCTOR
from evalcore.classroom.rounds import ballots, rounds


def open_round(run_id, **options):
    """An anonymous round of pairs, in the home folder that EVALCORE_HOME names."""
    return rounds.open_round(INSTRUCTOR, run_id, **{"who": "anyone"} | options)


def stored_votes(round):
    return ballots.count(INSTRUCTOR, round.id).ratings


class Voter:
    """One phone. `confirmed` counts the votes that the server has acknowledged."""

    def __init__(self, url, round, timeout=60):
        self.origin, self.url, self.timeout = url, url + round.path, timeout
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
        self.page, self.confirmed = "", 0

    def request(self, query="", **form):
        data = urlencode(form).encode() if form else None
        request = Request(self.url + query, data, {"Origin": self.origin} if form else {})
        with self.opener.open(request, timeout=self.timeout) as response:
            self.page = response.read().decode()
        return self.page

    def join(self):
        """Open the link and press Start."""
        self.request()
        self.request("?start")
        return self

    @property
    def token(self):
        found = re.search(r'name="ballot" value="(\w+)"', self.page)
        return found and found[1]

    def vote(self, choice="A", **fields):
        """True once the server confirms it and shows the next pair; False if nothing is left to rate.

        After an OSError, calling it again sends the same ballot again, which is counted once.
        """
        if not self.page or ">Start<" in self.page:
            self.join()
        if not self.token:
            return False
        page = self.request(ballot=self.token, choice=choice, **fields)
        assert "Saved." in page, page
        self.confirmed += 1
        return True
