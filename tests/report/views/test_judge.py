from dataclasses import replace

import pytest

from evalcore.core.records import Score
from evalcore.inputs.columns import reported
from evalcore.report.blocks.examples import comparison
from evalcore.report.export import html
from evalcore.report.sections.view import results
from evalcore.report.views import judge
from evalcore.report.views.registry import drawing_of
from evalcore.views.judge.card import Rows, make_card
from evalcore.views.judge.criteria import load_criterion
from tests.report.export.test_html import Page
from tests.views.judge.judged import GRADED, PREFERRED, judged_run
from tests.views.judge.scripted import Scripted, knowing

CORRECTNESS, PAIRWISE = load_criterion("correctness"), load_criterion("pairwise")
GOOD = make_card(knowing(CORRECTNESS), CORRECTNESS)
BAD = make_card(Scripted(lambda *_: 1.0), CORRECTNESS)
SCORES = ([0.0] * 12, [1.0] * 9 + [0.0] * 3)


def made(cards, **more):
    cards = {name: card.as_dict() for name, card in cards.items()}
    return {"judge": {"judge": "endpoint", "model": "big", "cards": cards} | more}


def call(text, **more):
    sent = {"messages": [{"role": "user", "content": f"sent {text}"}], "parameters": {"temperature": 0}}
    return sent | {"reply": f"replied {text}", "usage": {"prompt_tokens": 321}} | more


def text(blocks):
    return " ".join(Page(html.fragment(blocks).replace("<", " <").encode()).text.split())


def test_a_failed_card_leads_the_view_and_the_scores_stay():
    run = judged_run({replace(GRADED, doubt=BAD.doubt): SCORES}, provenance=made({"correctness": BAD}))
    blocks = results(run, "tuned", "judge")
    assert "right on only 24 of 48" in blocks[0].text
    for said in ("● Unclear", "0 → 0.75", "✗ Failed", "The reference, negated 0 of 8", "mistakes (24)"):
        assert said in text(blocks)
    assert "9 of 12 75%, likely 47% to 91%" in text(blocks)
    assert judge.card_lines(run)[0] == (
        "correctness: ✗ Failed: right on 24 of 48 planted cases in English (50%, likely 36% to 64%)."
    )


def test_data_in_a_language_without_cases_is_barely_checked():
    card = make_card(knowing(CORRECTNESS), CORRECTNESS, language="th")
    run = judged_run({GRADED: SCORES}, provenance=made({"correctness": card}))
    why = (
        "Your examples are in Thai, which has no planted cases, so the judge was checked in English only. "
        "Read some of its verdicts."
    )
    assert judge.card_lines(run) == [
        "correctness: ● Barely checked: right on 48 of 48 planted cases in English "
        "(100%, likely 93% to 100%).",
        why,
    ]
    assert why in text(drawing_of("judge").trust(run))


def test_the_page_names_the_language_of_the_cases():
    card = make_card(knowing(CORRECTNESS, "ko"), CORRECTNESS, language="ko")
    shown = text(
        drawing_of("judge").trust(judged_run({GRADED: SCORES}, provenance=made({"correctness": card})))
    )
    assert "✓ Passed" in shown and "Checked in Korean." in shown


@pytest.mark.parametrize("counted", [True, False])
@pytest.mark.parametrize(
    ("scored", "outcome"),
    [(0, "✗ Scored no answer"), (5, "● Scored under half of the answers"), (6, "✓ Passed")],
)
def test_a_judge_that_scored_under_half_of_the_rows_has_not_passed(scored, outcome, counted):
    stored = made({"correctness": GOOD.model_copy(update={"rows": Rows(given=12, scored=scored)})})
    if not counted:
        for key in ("rows", "language", "data_language"):
            del stored["judge"]["cards"]["correctness"][key]
    run = judged_run({GRADED: ([1.0] * scored + [None] * (12 - scored),)}, provenance=stored)
    assert judge.card_lines(run)[0].startswith(
        f"correctness: {outcome}: right on 48 of 48 planted cases in English"
    )
    shown = text(drawing_of("judge").trust(run))
    assert (f"It scored {scored} of the 12 answers that it was given" in shown) == ("Passed" not in shown)


def test_a_report_of_three_systems_has_one_card_and_one_word_on_logprobs():
    plain = [Score(value=1, evidence=call("<script>", weighted=False))] * 3
    run = judged_run({GRADED: (plain,) * 3}, provenance=made({"correctness": GOOD}))
    page = Page(html.document(run))
    assert page.text.count("✓ Passed") == page.text.count("no token probabilities") == 1
    assert all(said in page.text for said in ("sent <script>", "replied <script>", '"prompt_tokens": 321'))
    assert "script" not in page.tags


def test_a_strict_criterion_is_not_blamed_on_the_endpoint():
    scores = {GRADED: ([Score(value=1, evidence={"weighted": False})],)}
    run = judged_run(scores, provenance=made({}, criteria=[{"name": "correctness", "strict": True}]))
    assert text(drawing_of("judge").about(run)) == "The judge is big, following a written rubric."


def test_a_pairwise_judge_shows_wins_flips_length_and_both_orders():
    def verdict(value):
        return Score(value=value, evidence={"flipped": value == 0.5, "orders": [call("one"), call("two")]})

    # The longer answer wins on even rows; on odd rows the shorter loses, or flips.
    values = [verdict(1 if n % 2 == 0 else 0.5 if n < 8 else 0) for n in range(40)]
    cards = {"pairwise": make_card(knowing(PAIRWISE), PAIRWISE)}
    run = judged_run({PREFERRED: ([], values)}, provenance=made(cards))
    wins, ties, losses, rate, adjusted = (c.text for c in judge.outcomes(run, "tuned")[0].rows[0][1:])
    assert (wins, ties, losses, rate) == ("20 of 40", "4 of 40", "16 of 40", "55%")
    assert adjusted.endswith("%")
    shown = text(drawing_of("judge").trust(run))
    for said in ("flipped 4 of 40", "the longer in 36 of 36", "Kept its verdict on 20 of 20"):
        assert said in shown
    opened = text([comparison(run, "tuned", "0", reasons=True)])
    assert opened.index("sent one") < opened.index("replied one") < opened.index("replied two")


def test_labels_and_a_second_judge_are_set_beside_the_first():
    second, labels = replace(GRADED, name="correctness@2", primary=False), reported.metric("human_score", [1])
    run = judged_run(
        {GRADED: SCORES, second: ([1.0] * 12, [1.0] * 12), labels: ([0] * 12, [1] * 12)},
        provenance=made(
            {"correctness": GOOD, "correctness@2": BAD}, second={"judge": "local", "model": "wee"}
        ),
    )
    shown = text(drawing_of("judge").trust(run))
    for said in ("by big: ✓ Passed", "by wee: ✗ Failed", "9 of 24 on pass or fail 0.00 none"):
        assert said in shown
    assert "Your labels human_score (self-reported) 21 of 24 on pass or fail 0.75 strong" in shown
    assert "correctness ✗ 0 human_score (self-reported) ✓ pass" in shown


@pytest.mark.parametrize(
    ("usage", "said"),
    [
        (
            {"prompt_tokens": 1200, "answer_tokens": 30, "cost": 0.126},
            "1,200 sent and 30 received. Cost: about $0.13",
        ),
        ({"cost": 0.0004}, "under $0.01"),
        ({"cost": None}, "Tokens: not reported. Cost: unknown"),
        ({"stopped": True}, "stopped at the budget"),
    ],
)
def test_cost(usage, said):
    assert said in judge.cost(judged_run({GRADED: SCORES}, provenance=made({}, usage={"calls": 2} | usage)))


@pytest.mark.parametrize("odd", ["gpt", [1], {"error": "no key"}, {"cards": {"correctness": 1}, "usage": []}])
def test_an_imported_run_without_a_card_is_shown_as_unchecked(odd):
    scores = [Score(value=1, evidence={"messages": ["hi"], "orders": 3})]
    run = judged_run({GRADED: (scores,)}, provenance={"judge": odd})
    assert "✗ Not checked" in Page(html.document(run)).text
    assert judge.card_lines(run) == []
