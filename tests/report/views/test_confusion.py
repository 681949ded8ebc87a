"""Written labels against scikit-learn, and the two matrices as they are drawn."""

import random
from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score

from evalcore.core.spec import Spec
from evalcore.engine.run import evaluate
from evalcore.report.blocks.confusion import confusion
from evalcore.report.export import images

UNREAD = "No clear label"


def compared(tmp_path, size):
    """The run, its labels, and the references and each system's labels. The last label is no reference."""
    chance, labels = random.Random(size), [f"topic_{number:02}" for number in range(size)]
    right = [chance.choice(labels[:-1]) for _ in range(240)]
    given = {
        system: [label if chance.random() < skill else chance.choice([*labels, UNREAD]) for label in right]
        for system, skill in (("base", 0.3), ("tuned", 0.7))
    }

    def written(label):
        wordings = ["", "Hard to say."] if label == UNREAD else [label, f"The label is **{label.upper()}**."]
        return chance.choice(wordings)

    rows = [f"q{n},{right[n]},{written(given['base'][n])},{written(given['tuned'][n])}" for n in range(240)]
    (file := tmp_path / "answers.csv").write_text("\n".join(["prompt,reference,base,tuned", *rows]))
    return (
        evaluate(Spec(answers=[str(file)], rules=[f"label:{','.join(labels)},unused"])),
        labels,
        right,
        given,
    )


@pytest.mark.parametrize("size", [3, 20, 77])
def test_the_figures_and_the_drawn_cells_are_scikit_learns(tmp_path, size):
    run, labels, right, given = compared(tmp_path, size)
    figure, *table = confusion(run, "tuned", run.metrics[0])
    cells = Counter(
        {(c["system"], c["right"], c["given"]): c["count"] for c in figure.spec["layer"][2]["data"]["values"]}
    )
    for system, said in given.items():
        accuracy, macro_f1, *_ = (row.mean for row in run.rows(system))
        assert accuracy == pytest.approx(accuracy_score(right, said))
        assert macro_f1 == pytest.approx(
            f1_score(right, said, average="macro", labels=sorted({*right, *said} - {UNREAD}))
        )
        every = [*labels, UNREAD]
        drawn = [[cells[system, row, column] for column in every] for row in every]
        assert drawn == confusion_matrix(right, said, labels=every).tolist()
    assert bool(table) == (size > 6)
    if table:
        wrong = Counter(pair for pair in zip(right, given["tuned"], strict=True) if pair[0] != pair[1])
        assert [int(row[3].text) for row in table[1].rows] == [count for _, count in wrong.most_common(10)]
    assert images.svg(figure).count(">topic_00<") == (3 if size <= 25 else 0)


def test_a_hundred_and_fifty_intents_are_labels_with_no_rule_named(tmp_path):
    rows = [f"q{n},intent_{n % 151},intent_0,intent_{n % 151}" for n in range(4 * 151)]
    (file := tmp_path / "answers.csv").write_text("\n".join(["prompt,reference,base,tuned", *rows]))
    run = evaluate(Spec(answers=[str(file)]))
    assert [(row.metric, row.mean) for row in run.rows("tuned")[:2]] == [("label", 1), ("label_macro_f1", 1)]


def test_macro_f1s_interval_is_near_a_paired_bootstraps(tmp_path):
    run, labels, right, given = compared(tmp_path, 4)
    truth, before, after = (np.array(said) for said in (right, given["base"], given["tuned"]))

    def macro_f1(said, rows):
        pairs = [(truth[rows] == label, said[rows] == label) for label in labels]
        return np.mean([2 * (wanted & got).sum() / (wanted.sum() + got.sum()) for wanted, got in pairs])

    draws = np.random.default_rng(0).integers(240, size=(1000, 240))
    changes = [macro_f1(after, rows) - macro_f1(before, rows) for rows in draws]
    row = run.rows("tuned")[1]
    assert [row.low, row.high] == pytest.approx(np.quantile(changes, [0.025, 0.975]), abs=0.015)
