from evalcore.analysis.habits import SAMPLE, Habit, compare_habits
from evalcore.core.records import Answer, Example, Run
from evalcore.engine.presets.demo import recorded
from evalcore.report.blocks.kinds import Facts, Table
from evalcore.report.views.habits import what_changed

THINGS = ["rain", "snow", "wind", "fog", "hail"]


def run_of(before, after):
    return Run(
        id="run",
        systems=["base", "tuned"],
        examples=[Example(id=str(i)) for i in range(len(before))],
        answers=[
            Answer(example=str(i), system=system, text=text)
            for system, texts in (("base", before), ("tuned", after))
            for i, text in enumerate(texts)
        ],
        metrics=[],
        scores=[],
        summary=[],
    )


def habits(before, after, things=THINGS):
    return compare_habits(run_of(*([form.format(t) for t in things] for form in (before, after))), "tuned")


def test_five_rows_show_whole_openings_and_endings_and_the_words_that_moved():
    found = habits("Certainly, {} is likely.", "In short: {} is likely. Stay safe!")
    assert set(found.openings) == {Habit("Certainly,", 5, 0), Habit("In short:", 0, 5)}
    assert [h.text.endswith("Stay safe!") for h in found.endings if h.after] == [True]
    assert {h.text for h in found.came} == {"in", "short", "stay", "safe"}
    assert found.went == [Habit("certainly", 5, 0)]
    assert (found.words_before, found.words_after, found.longer) == (4, 7, 5)


def test_korean_endings_are_found_across_different_verbs():
    found = habits("{}습니다.", "{}어!", ["먹었", "갔", "재미있", "봤", "늦었"])
    assert set(found.endings) == {Habit("습니다.", 5, 0), Habit("어!", 0, 5)}
    assert found.went == [Habit("…니다", 5, 0)]


def test_chinese_and_japanese_phrases_are_found_whole():
    assert habits("{}。", "总而言之{}。", ["下雨", "刮风", "天晴", "有雾"]).came == [Habit("总而言之", 0, 4)]
    found = habits("{}です。", "{}だよ。", ["雨", "雪", "風", "霧"])
    assert set(found.endings) == {Habit("です。", 4, 0), Habit("だよ。", 0, 4)}


def test_a_large_run_is_read_by_a_stated_repeatable_sample():
    run = run_of(["no"] * 3000, ["no", "yes", "no"] * 1000)
    found = compare_habits(run, "tuned")
    assert (found.n, found.total) == (SAMPLE, 3000)
    assert found == compare_habits(run, "tuned")
    assert 0.29 < found.came[0].after / SAMPLE < 0.38
    assert "sample of 1,000 of the 3,000" in what_changed(run, "tuned")[-1].text


def test_only_examples_that_both_answered_are_compared():
    assert compare_habits(run_of(["a", None, ""], ["b", "c", ""]), "tuned").total == 2
    assert what_changed(run_of([None], ["a"]), "tuned") == what_changed(run_of(["a"], ["b"]), "base") == []


def test_identical_systems_are_said_to_be():
    assert "same answers" in what_changed(run_of(THINGS, THINGS), "tuned")[1].text


def test_the_demo_shows_what_was_trained_and_not_the_words_that_brevity_costs():
    run = recorded()
    blocks = {type(block): block for block in what_changed(run, run.systems[1])}
    assert any("Gist:" in row[0].text for row in blocks[Table].rows)
    words = dict(blocks[Facts].items)
    assert "“tip”" in words["Words that came"]
    assert "“and”" not in words["Words that went"]
