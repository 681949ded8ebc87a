"""False verdicts and interval coverage for corpus metrics and preferences, by seeded simulation."""

import random
import sys

import numpy as np

from evalcore.analysis.statistics import corpus, stats
from evalcore.core.records import Example
from evalcore.views.rules.catalogue import parse_rule
from evalcore.views.rules.rule import Case

TRIALS, POPULATION, SIZES = 2000, 3000, (10, 50, 200)
# Trials are random, so a figure may miss its target by about two standard errors.
MOST_FALSE, LEAST_COVERED = 0.06, 0.92
_WORDS = ["".join(random.Random(seed).choices("abcdefghijklmnop", k=2 + seed % 6)) for seed in range(300)]


def population(name: str, size: int = POPULATION) -> list[corpus.Corpus]:
    """Two equal systems and a better one, answering examples that differ in length and difficulty."""
    rng = random.Random(0)
    cases: list[list[Case]] = [[], [], []]
    vocabulary = ["red", "red", "red", "green", "green", "blue"] if name == "macro_f1" else _WORDS
    for _ in range(size):
        words = rng.choices(vocabulary, k=1 if name == "macro_f1" else rng.randint(4, 30))
        example, hardness = Example(id="", references=[" ".join(words)]), rng.random()
        for answers, slips in zip(cases, (0.8, 0.8, 0.5), strict=True):
            given = [rng.choice(vocabulary) if rng.random() < slips * hardness else word for word in words]
            answers.append(Case(example, " ".join(given[: max(1, len(given) - rng.randint(0, 2))])))
    rule = parse_rule("label").companions[0] if name == "macro_f1" else parse_rule(name)
    return [
        corpus.Corpus(name, np.array([s.counts for s in scores], float), np.array([s.weight for s in scores]))
        for scores in map(rule.check, cases)
    ]


def corpus_rates(systems: list[corpus.Corpus], n: int, trials: int = TRIALS) -> list[float]:
    """How often equal systems differ, the difference's interval holds, and one system's does."""
    rng, hits = np.random.default_rng(0), []
    gap, truth = systems[2].figure - systems[0].figure, systems[0].figure
    for _ in range(trials):
        rows = rng.integers(len(systems[0].counts), size=n)
        base, equal, better = (corpus.Corpus(s.name, s.counts[rows], s.weights[rows]) for s in systems)
        low, high, _ = corpus.permutation(base, better, 10)
        floor, ceiling = corpus.interval(base)
        # In a finite population the two are only nearly equal, so a coin decides whose answer is whose.
        toss = rng.random((n, 1)) < 0.5
        one = base._replace(counts=np.where(toss, base.counts, equal.counts))
        other = base._replace(counts=np.where(toss, equal.counts, base.counts))
        differs = corpus.permutation(one, other, 10).p < stats.ALPHA
        hits.append([differs, low <= gap <= high, floor <= truth <= ceiling])
    return list(np.mean(hits, axis=0))


def preference_rates(votes: int, n: int, trials: int = TRIALS) -> list[float]:
    """How often a draw gets a verdict, and the worst coverage of true preferences from 50% to 95%."""
    rng = np.random.default_rng(0)

    def results(truth: float) -> list[stats.Difference]:
        draws = rng.binomial(2 * votes, truth, size=(trials, n)) / (2 * votes)
        return [stats.preference(stats.Sample(values, np.ones(n)), 10) for values in draws]

    covered = [np.mean([d.low <= t - 0.5 <= d.high for d in results(t)]) for t in (0.5, 0.7, 0.95)]
    return [float(np.mean([d.p < stats.ALPHA for d in results(0.5)])), float(min(covered))]


def main() -> int:
    table = {name: [corpus_rates(p, n) for p in [population(name)] for n in SIZES] for name in corpus.FIGURES}
    table |= {f"preference, {v} vote(s)": [preference_rates(v, n) for n in SIZES] for v in (1, 3)}
    print(f"False verdicts / difference covered / one system covered, at {SIZES} examples")
    for name, cells in table.items():
        print(f"{name:24}", *(" / ".join(f"{rate:.1%}" for rate in cell) for cell in cells), sep="   ")
    every = [cell for cells in table.values() for cell in cells]
    return int(any(cell[0] > MOST_FALSE or min(cell[1:]) < LEAST_COVERED for cell in every))


if __name__ == "__main__":
    sys.exit(main())
