import re
from urllib.error import HTTPError

import pytest
from playwright.sync_api import expect

from evalcore.classroom.people.roles import INSTRUCTOR
from evalcore.classroom.rounds import rounds
from evalcore.store import runs
from evalcore.ui.classroom.projector import phone_link
from tests.classroom.voters import Voter, open_round, stored_votes
from tests.store.sample import sample_run
from tests.ui.conftest import PHONE


def test_a_round_from_opening_to_the_reveal(course):
    runs.save(run := sample_run(before="<b>plain</b>", after="polite", system="secret-name"))
    course.enrol("ana")
    teacher = course.instructor().open(f"rounds?run={run.id}").click("Open the round").shows("0 ratings")
    [round] = rounds.listed(INSTRUCTOR)

    stranger = course.guest().page
    stranger.goto(course.url + round.path)
    assert "/sign-in" in stranger.url
    phone = course.student("ana", PHONE).page
    phone.goto(course.url + round.path)
    for done in range(1, 7):
        assert not re.search(r"secret-name|\bbase\b(?!-uri)|\byes\b", phone.content())
        expect(phone.locator("form")).to_contain_text("<b>plain</b>")
        letter = phone.locator("form .card").filter(has_text="polite").locator("h2").inner_text()[-1]
        phone.get_by_role("button", name=f"{letter} is better").click()
        expect(phone.get_by_role("status")).to_contain_text(f"Saved. You have rated {done}.")
    assert phone.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    teacher.shows("6 ratings").click("Close the round and reveal")
    teacher.shows("People rate secret-name above the baseline").shows("There is one rater")
    teacher.click("Open in the Judge view").shows("People's choice (one rater)")


def test_an_anonymous_rater_can_vote_and_reach_nothing_else(course):
    runs.save(run := sample_run())
    round = open_round(run.id, questions=2)
    voter = Voter(course.url, round).join()
    first = voter.token
    assert [voter.vote(), voter.vote("tie"), voter.vote()] == [True, True, False]
    voter.request(ballot=first, choice="B")
    assert stored_votes(round) == 2
    with pytest.raises(HTTPError, match="400"):
        Voter(course.url, round).join().request(ballot=first, choice="B")
    assert "/sign-in" in voter.opener.open(f"{course.url}/rounds?round={round.id}").url


def test_the_link_is_one_that_a_phone_can_open():
    assert phone_link("http://localhost:8501/rounds", "localhost", "/rate/x") is None
    assert phone_link("https://lab.example/rounds", "localhost", "/rate/x") == "https://lab.example/rate/x"
    assert phone_link("http://localhost:85/rounds", "192.0.2.7", "/rate/x") == "http://192.0.2.7:85/rate/x"


@pytest.mark.parametrize("gap", [120, 300])
def test_a_double_tap_is_one_vote(course, gap):
    runs.save(run := sample_run())
    round = open_round(run.id)
    phone = course.guest(PHONE).page
    phone.goto(course.url + round.path)
    phone.get_by_role("button", name="Start").click()
    tie = phone.get_by_role("button", name="Tie")
    box = tie.bounding_box()
    tie.click(no_wait_after=True)
    phone.wait_for_timeout(gap)
    phone.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    # It waits until the next ballot takes a tap.
    tie.click(trial=True)
    expect(phone.get_by_role("status")).to_contain_text("Saved. You have rated 1.", timeout=5000)
    assert stored_votes(round) == 1
