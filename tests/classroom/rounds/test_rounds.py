import csv
import io
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from evalcore.analysis import human
from evalcore.analysis.human import Vote
from evalcore.classroom.assignments import assignments
from evalcore.classroom.people.roles import GUEST, INSTRUCTOR, Actor
from evalcore.classroom.rounds import ballots, ratings_csv, reveal, rounds
from evalcore.classroom.submissions import submissions
from evalcore.core.errors import Forbidden, InputError
from evalcore.core.spec import Spec
from evalcore.engine import run as runner
from evalcore.report.export import html
from evalcore.report.sections.document import report
from evalcore.store import runs
from tests.classroom.scored_class import assign, close, hand_in, student
from tests.store.sample import sample_run
from tests.views.judge.endpoint_server import serving

ANA, BEN = Actor("student", "ana"), Actor("student", "ben")


@pytest.fixture
def run():
    runs.save(made := sample_run(before="no", after="yes"))
    return made


def vote(round, rater, times=99, likes="yes", comment=""):
    for _ in range(times):
        if (ballot := ballots.next_ballot(round, rater)) is None:
            return
        marks = ["5" if answer == likes else "2" for answer in ballot.answers]
        marks = marks if round.method == "scale" else ["AB"[marks.index("5")]]
        assert ballots.cast(round, rater, ballot.token, marks, comment)


def row(run, metric="human"):
    return next(row for row in run.rows("tuned") if row.metric == metric)


def test_a_room_that_starts_at_once_is_spread_evenly_and_sees_both_orders(run):
    round = rounds.open_round(INSTRUCTOR, run.id)
    with ThreadPoolExecutor(12) as pool:
        handed = list(pool.map(lambda n: ballots.next_ballot(round, f"r{n}"), range(60)))
    assert set(Counter(ballot.question.id for ballot in handed).values()) == {5}
    assert {tuple(ballot.answers) for ballot in handed} == {("yes", "no"), ("no", "yes")}
    assert not any(ballot.question.references for ballot in handed)
    assert ballots.next_ballot(round, "r0") == handed[0]


def test_a_ballot_counts_once_for_its_own_rater_while_the_round_is_open(run):
    round = rounds.open_round(INSTRUCTOR, run.id)
    token, late = (ballots.next_ballot(round, name).token for name in ("a", "late"))
    for rater, marks, comment in [
        ("b", ["A"], ""),
        ("a", ["C"], ""),
        ("a", [], ""),
        ("a", ["A"], "x" * 1001),
    ]:
        with pytest.raises(InputError):
            ballots.cast(round, rater, token, marks, comment)
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(lambda _: ballots.cast(round, "a", token, ["tie"]), range(4))) == 1
    result = reveal.close(INSTRUCTOR, round.id)
    with pytest.raises(InputError, match="had closed"):
        ballots.cast(round, "late", late, ["A"])
    assert ballots.count(INSTRUCTOR, round.id).ratings == 1
    assert (row(result).n, row(result).unscored, row(result).mean) == (1, 11, 0.5)
    assert reveal.close(INSTRUCTOR, round.id).id == result.id


@pytest.mark.parametrize(("likes", "verdict"), [("yes", "better"), ("no", "worse")])
@pytest.mark.parametrize(("method", "size"), [("pairs", 0.5), ("scale", 0.75)])
def test_votes_reach_the_right_system_in_a_child_run(run, method, size, likes, verdict):
    round = rounds.open_round(INSTRUCTOR, run.id, method=method)
    vote(round, "student:ana", likes=likes, comment="my own words")
    result = reveal.close(INSTRUCTOR, round.id)
    assert (row(result).verdict, abs(row(result).delta), result.parent) == (verdict, size, run.id)
    assert "one rater" in result.metric["human"].title
    assert "student:ana" not in result.model_dump_json() and "own words" not in result.model_dump_json()
    assert runs.load(run.id).metrics == run.metrics
    assert "no agreement to measure" in html.fragment(reveal.blocks(INSTRUCTOR, round.id, result))


def test_many_votes_on_three_questions_are_three_examples(run):
    round = rounds.open_round(INSTRUCTOR, run.id, questions=3)
    for number in range(10):
        vote(round, f"r{number}", likes="yes" if number else "no")
    found = row(reveal.close(INSTRUCTOR, round.id))
    assert (found.n_paired, found.mean, found.verdict) == (3, 1, "unclear")


def test_alpha_on_a_case_worked_out_in_full():
    # Ten ratings, five of each, with two of the ten coincidences unlike: 1 - (2/10) / (50/90).
    items = [(1, 1), (1, 1), (0, 0), (0, 0), (1, 0), (1,)]
    votes = [Vote(str(n), "tuned", f"r{r}", v) for n, item in enumerate(items) for r, v in enumerate(item)]
    assert human.concord(votes) == human.Concord(5, 0.8, pytest.approx(0.64))
    assert "every rating was the same" in human.concord_words(votes[:4])


def test_a_judge_added_later_keeps_the_ratings_and_is_compared_with_them(run, monkeypatch):
    first = rounds.open_round(INSTRUCTOR, run.id)
    vote(first, "a")
    rated = reveal.close(INSTRUCTOR, first.id)
    with serving(monkeypatch):
        judged = runner.evaluate(Spec(parent=rated.id, judge="openai:m", criteria=["correctness"]))
    assert judged.column("human", "tuned") == rated.column("human", "tuned") != {}
    second = rounds.open_round(INSTRUCTOR, judged.id)
    vote(second, "a", times=9)
    vote(second, "a", likes="no")
    result = reveal.close(INSTRUCTOR, second.id)
    assert (row(result).mean, row(result, "human:2").mean) == (1, 0.75)
    assert "on 9 of 12 questions" in html.fragment(reveal.blocks(INSTRUCTOR, second.id, result))
    assert any("People's choice" in str(section) for section in report(result))


def test_students_reach_only_their_own_runs_and_rounds(run):
    runs.save(own := sample_run(), "student:ana")
    solo = rounds.open_round(ANA, own.id, who="self")
    whole = rounds.open_round(INSTRUCTOR, run.id)
    refused = [
        lambda: rounds.open_round(ANA, own.id, who="anyone"),
        lambda: rounds.open_round(BEN, own.id, who="self"),
        lambda: rounds.open_round(ANA, run.id, who="self"),
        lambda: ratings_csv.import_file(ANA, own.id, b"", "any.csv"),
        lambda: ballots.rater(BEN, solo),
        lambda: ballots.rater(GUEST, whole, "a cookie"),
        lambda: rounds.forget(ANA, "ben"),
    ]
    for call in refused:
        with pytest.raises(Forbidden):
            call()
    for action in (
        rounds.votes,
        rounds.items,
        rounds.delete,
        reveal.close,
        ratings_csv.export,
        ballots.count,
    ):
        for actor, round in ((ANA, whole), (BEN, solo), (GUEST, whole)):
            with pytest.raises(Forbidden):
                action(actor, round.id)
    assert rounds.listed(BEN) == [] and rounds.listed(ANA) == [solo]
    vote(solo, ballots.rater(ANA, solo))
    assert runs.listing(reveal.close(ANA, solo.id).id, "student:ana")


def test_rating_ones_own_submission_reveals_no_hidden_reference():
    assignment = assign(["apple", "quokka"], hidden=["q1"], baseline={"q0": "no", "q1": "no"})
    key = "submission-" + hand_in(assignment, ann=["yes", "yes"])["ann"]
    round = rounds.open_round(ann := student("ann"), key, who="self")
    vote(round, ballots.rater(ann, round))
    result = reveal.close(ann, round.id)
    assert [score.value for score in result.column("human", result.systems[-1]).values()] == [1]
    assert "1 of the 2 questions" in round.note
    assert "apple" in result.model_dump_json() and "quokka" not in result.model_dump_json()
    assert rounds.open_round(INSTRUCTOR, key).subject == "ann"
    with pytest.raises(Forbidden):
        rounds.open_round(student("bob"), key, who="self")


def test_the_class_rates_no_answer_that_gives_a_hidden_reference_away(tmp_path):
    baseline = {"q0": "apple", "q1": "A quokka.", "q2": "pear", "q3": "pear"}
    assignment = assign(["apple", "quokka", "xylem", "fjord"], baseline, hidden=["q1", "q2", "q3"])
    receipt = hand_in(assignment, ann=["plum", "plum", "Xylem!", "plum"])["ann"]
    key = f"submission-{receipt}"
    again = runner.evaluate(Spec(parent=submissions.get(INSTRUCTOR, receipt).run, rules=["chrf"])).id

    def offered(run_id, actor=INSTRUCTOR, **options):
        round = rounds.open_round(actor, run_id, **options)
        return sorted(item.example.id for item in rounds.items(actor, round.id))

    assert offered(key) == offered(again, who="anyone") == ["q0"]
    assert len(offered(key, who="self")) == 4
    (path := tmp_path / "r.csv").write_text("example,system,rater,rating\nq1,submission,a,loss\n")
    imported = ratings_csv.import_file(INSTRUCTOR, key, path.read_bytes(), path.name).id
    shown = html.fragment(reveal.blocks(INSTRUCTOR, imported, reveal.close(INSTRUCTOR, imported)))
    assert "quokka" not in shown and "The baseline is better" in shown and "submission" not in shown

    assignments.update(INSTRUCTOR, assignment.model_copy(update={"hidden": list(baseline)}))
    with pytest.raises(InputError, match="only after its deadline"):
        offered(key)
    runs.save(runs.load(again).model_copy(update={"id": "guesses"}), "student:ann")
    close(assignment)
    assert offered(key) == offered(key, student("ann"), who="self") == ["q0", "q3"]
    assert "2 had to stay out" in rounds.listed(INSTRUCTOR)[0].note
    assert len(offered("guesses", student("ann"), who="self")) == 4


def test_forgetting_a_student_removes_their_votes_and_the_rounds_on_their_work(run):
    runs.save(own := sample_run(), "student:ana")
    theirs, whole = (rounds.open_round(INSTRUCTOR, key) for key in (own.id, run.id))
    for round in (theirs, whole):
        vote(round, "student:ana", 1)
        vote(round, "student:ben", 1)
    result = reveal.close(INSTRUCTOR, theirs.id)
    rounds.forget(INSTRUCTOR, "ana")
    assert [v.rater for v in rounds.votes(INSTRUCTOR, whole.id)] == ["student:ben"]
    assert rounds.find(theirs.id) is None and runs.listing(result.id) is None


@pytest.mark.parametrize("method", ["pairs", "scale"])
def test_exported_ratings_import_to_the_same_scores(run, tmp_path, method):
    round = rounds.open_round(INSTRUCTOR, run.id, method=method)
    vote(round, "a", comment="=1+1")
    vote(round, "b", times=4, likes="no")
    result = reveal.close(INSTRUCTOR, round.id)
    (path := tmp_path / "ratings.csv").write_bytes(content := ratings_csv.export(INSTRUCTOR, round.id))
    assert next(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))["comment"].startswith(
        "'=1+1 [A was"
    )
    again = reveal.close(
        INSTRUCTOR, ratings_csv.import_file(INSTRUCTOR, run.id, path.read_bytes(), path.name).id
    )
    assert again.column("human", "tuned") == result.column("human", "tuned")
    assert again.summary == result.summary


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("99,tuned,a,win", "no question '99'"),
        ("2,other,a,win", "no system"),
        ("2,base,a,win", "name the tuned system"),
        ("2,tuned,,win", "no rater"),
        ("2,tuned,a,4", "cannot be used"),
        ("1,tuned,a,loss", "twice"),
    ],
)
def test_a_wrong_row_is_named_and_nothing_is_imported(run, tmp_path, line, cause):
    (path := tmp_path / "r.csv").write_text(f"Example,System,Rater,Rating\n1,tuned,a,Win\n{line}\n")
    with pytest.raises(InputError, match=f"row 3.*{cause}"):
        ratings_csv.import_file(INSTRUCTOR, run.id, path.read_bytes(), path.name)
    assert rounds.listed(INSTRUCTOR) == []
