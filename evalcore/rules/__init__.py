"""The Rules view: checks in code of whether answers reached the training goal."""

from evalcore.rules.catalogue import CATALOGUE, parse_rule
from evalcore.rules.proposal import propose
from evalcore.rules.rule import Entry, Rule
from evalcore.rules.scoring import score_rules

__all__ = ["CATALOGUE", "Entry", "Rule", "parse_rule", "propose", "score_rules"]
