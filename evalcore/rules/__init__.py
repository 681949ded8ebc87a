"""The Rules view: checks in code of whether answers reached the training goal."""

from evalcore.rules.catalogue import CATALOGUE, parse_rule
from evalcore.rules.rule import Entry, Rule
from evalcore.rules.scoring import default_rules, score_rules

__all__ = ["CATALOGUE", "Entry", "Rule", "default_rules", "parse_rule", "score_rules"]
