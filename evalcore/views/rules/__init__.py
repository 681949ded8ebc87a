"""The Rules view: checks in code of whether answers reached the training goal."""

from evalcore.views.rules.catalogue import CATALOGUE, parse_rule
from evalcore.views.rules.proposal import propose
from evalcore.views.rules.rule import Entry, Rule
from evalcore.views.rules.scoring import score_rules

__all__ = ["CATALOGUE", "Entry", "Rule", "parse_rule", "propose", "score_rules"]
