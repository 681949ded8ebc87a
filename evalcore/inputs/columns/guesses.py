"""Roles for the columns that the user did not map, from their names and cells."""

from evalcore.core.text.messages import say
from evalcore.inputs import cells
from evalcore.inputs.columns import doubts, names, reported, sides, tasks
from evalcore.inputs.columns.layout import CONVERSATIONS, OF_ANSWERS, Kind, Layout, flags
from evalcore.inputs.columns.preferences import CHOSEN, REJECTED

# Whole names, as `names.plain` gives them, the likeliest first.
_NAMES = {
    "id": "id key docid questionid promptid exampleid sampleid itemid instanceid qid uid uuid conversationid "
    "uniqueid",
    "prompt": f"{' '.join(CONVERSATIONS)} prompt question instruction input query userinput userprompt turns",
    "input": "input",
    "context": "context retrievalcontext retrievedcontext referencecontext",
    "system_prompt": "systemprompt systemmessage",
    "tag": "tag tags category topic domain subject questiontype dataset type level difficulty sqlcomplexity",
}
_EXTRA = (
    "instruction_id_list",
    "kwargs",
    "source_passage",
    "source_place",
    "written_by",
    "entry_point",
    "db_id",
)
_ASKING = names.vocabulary("prompt question instruction input query")
_SYSTEMS = names.CHECKPOINT | names.vocabulary(
    "system systemname model modelname modelid modeltype modelversion generator stage trainstage phase "
    "version variant condition method run globalstep"
)
_SPLITS = names.vocabulary("train test validation")

_EITHER = "output completion response answer"
"""Names that are used for right answers and for a model's answers alike."""
_NO_ANSWERS = names.BOOKKEEPING | names.vocabulary(
    "unnamed index idx id winner context reference name title url source author student language lang "
    "difficulty level option options choice choices tools split category metadata chosen rejected "
    "incorrect wrong"
)
_JUDGING = names.vocabulary("judge judgment judgement annotator annotation evaluator grader verdict critique")
"""Said about answers, unless the name tells a model's stage: a fine-tune can be a judge."""
_VOTERS = names.vocabulary("annotator rater voter")
_VOTES = _VOTERS | names.vocabulary("winner vote votes label chosen best human judge judgment verdict")


def guess(layout: Layout, kind: Kind) -> Layout:
    mapped = set(layout.roles)
    _take_settled(layout, kind)
    if kind != "questions" and _text_is_the_answer(layout):
        layout.take("answer", layout.called("text"))
    tasks.take_material(layout)
    _guess_questions(layout)
    _guess_task_id(layout, kind)
    tasks.take_reference(layout, kind, [column for found in _candidates(layout) for column in found])
    if kind == "questions":
        layout.take("reference", layout.called(f"target {_EITHER} label solution {CHOSEN}")[:1])
    else:
        layout.take("reference", layout.called(f"target label solution {CHOSEN}")[:1])
        _guess_answers(layout, kind)
    doubts.check_labels(layout, kind, [column for column in layout.all("reference") if column not in mapped])
    _guess_rejected(layout, kind, mapped)
    if kind != "questions":
        _guess_systems(layout)
        _guess_votes(layout)
        _guess_scores(layout)
    layout.take("system_prompt", layout.called("system")[:1])
    return layout


def _take_settled(layout: Layout, kind: Kind) -> None:
    """The roles that the file's tool settles, unless the user has given them to other columns."""
    barred = {*layout.roles.values(), *(OF_ANSWERS if kind == "questions" else ())}
    for column, role in layout.table.roles.items():
        layout.roles.setdefault(column, "ignore" if role in barred else role)


def _text_is_the_answer(layout: Layout) -> bool:
    """`text` is what was asked, except in a row that says who answered and holds nothing else to read."""
    text = layout.called("text")
    says_who = (_is_label(layout, c) or names.plain(c) == "answerid" for c in layout.table.columns)
    return bool(text) and any(says_who) and _candidates(layout) == ([], [], text)


def _guess_questions(layout: Layout) -> None:
    layout.take("extra", [column for column in _EXTRA if column in layout.table.columns])
    layout.take("split", [column for column in layout.free() if _is_split(layout, column)][:1])
    for role, listed in _NAMES.items():
        found = layout.called(listed)
        if role == "prompt" and any(map(layout.has_conversations, layout.all("answer"))):
            found = [column for column in found if names.plain(column) not in CONVERSATIONS]
        layout.take(role, found if role == "tag" else found[:1])
    asking = [column for column in layout.free() if _asks(column)]
    asking += layout.called("text originaltext sourcetext sentence problem user document review")
    layout.take("prompt", [column for column in asking if layout.has_words(column)][:1])
    chosen = layout.called(CHOSEN)[:1] if layout.called(REJECTED) or layout.all("rejected") else []
    layout.take("reference", chosen + [column for column in layout.free() if _is_right_answer(column)])


def _guess_rejected(layout: Layout, kind: Kind, mapped: set[str]) -> None:
    """Beside any reference but a chosen answer, `rejected` may be a flag."""
    if not (reference := layout.one("reference")):
        return
    paired = names.plain(reference) in CHOSEN.split()
    layout.take("rejected", [c for c in layout.called(REJECTED) if paired or layout.has_text(c)][:1])
    key = layout.one("id")
    if layout.all("rejected") and kind == "questions" and key and key not in mapped:
        # A prompt's id comes again with each of its pairs.
        repeats = len(layout.values(key)) < len(layout.table.rows)
        layout.roles[key] = "ignore" if repeats and names.plain(key) != "id" else "id"


def _guess_task_id(layout: Layout, kind: Kind) -> None:
    """A `task_id` may as well name a group of questions."""
    prompt = layout.one("prompt")
    questions = len(layout.values(prompt)) if prompt else 0
    least = len(layout.table.rows) if kind == "questions" else questions
    layout.take("id", [column for column in layout.called("taskid") if len(layout.values(column)) >= least])


def _asks(column: str) -> bool:
    said = set(names.words(column))
    return bool(said & _ASKING) and not said & (names.ANSWER | names.BOOKKEEPING | {"id", "system", "tuned"})


def _is_right_answer(column: str) -> bool:
    said = set(names.words(column))
    if said & (_NO_ANSWERS - {"reference"} | names.LOWER | names.HIGHER - {"correct"}) or names.stage(column):
        return False
    right = said & {"correct", "true", "target", "human", "desired"}
    return "reference" in said or bool(right and said & (names.ANSWER | {"label", "text"}))


def _is_split(layout: Layout, column: str) -> bool:
    name = names.plain(column)
    if name not in ("split", "datasplit", "set", "subset", "dataset", "partition", "type", "stage", "phase"):
        return False
    found = [set(names.words(value)) for value in layout.values(column)]
    return name.endswith("split") or (len(found) > 1 and all(v and v - {"set"} <= _SPLITS for v in found))


def _guess_answers(layout: Layout, kind: Kind) -> None:
    table = layout.table
    clear, either, unknown = _candidates(layout)
    known = [*layout.all("answer"), *clear, *either]
    leads = unknown and all(table.columns.index(unknown[0]) < table.columns.index(c) for c in known)
    if leads and kind == "alone" and not layout.one("prompt") and len(known) + len(unknown) > 2:
        layout.take("prompt", [unknown.pop(0)])
    if layout.all("answer"):
        layout.take("reference", either[:1])
        return
    if either and _is_training_format(layout) and (clear or kind == "alone"):
        layout.take("reference", [either.pop(0)] if not layout.all("reference") else [])
    chosen, doubt = _choose(clear, either, unknown, kind, bool(layout.all("reference")))
    prompt = layout.one("prompt")
    if not chosen and kind == "joined" and prompt and layout.has_conversations(prompt):
        chosen = [prompt]
        del layout.roles[prompt]
    if kind == "joined" or any(cells.sample(table, column) for column in chosen):
        layout.take("answer", names.ordered(sorted(chosen, key=table.columns.index)))
    layout.take("reference", [column for column in either if column not in layout.roles][:1])
    if doubt and layout.all("answer"):
        layout.question = _question(layout, doubt)
    elif layout.all("answer"):
        doubts.check_answers(layout, either, unknown)
        doubts.check_models(layout)
        sides.baseline_first(layout)


def _candidates(layout: Layout) -> tuple[list[str], list[str], list[str]]:
    """Free columns whose names say "a system", "a system or the right answer", and nothing."""
    either = layout.called(_EITHER)
    possible = [column for column in layout.free() if column not in either and _could_answer(layout, column)]
    clear = [column for column in possible if _names_a_system(column)]
    unknown = [column for column in possible if column not in clear and doubts.could_be_said(layout, column)]
    unknown = [column for column in unknown if tasks.could_be_attempts(layout, column)]
    if layout.all("reference") and any(map(layout.has_text, either)):
        either = list(filter(layout.has_text, either))
    if any(map(layout.has_text, clear + either)):
        clear = [column for column in clear if _holds_answers(layout, column, clear)]
    said = {column: set(names.words(column)) for column in clear}
    # Beside `response_a`, `model_a` is the model's name.
    replies = [said[column] - names.FILLER for column in clear if said[column] & names.ANSWER]
    clear = [c for c in clear if said[c] & names.ANSWER or said[c] - names.FILLER not in replies]
    if talks := sides.pair(list(filter(layout.has_conversations, unknown))):
        return talks, either, []
    if both := sides.pair([column for column in clear if said[column] & names.ANSWER]):
        # Beside two answers that were judged stand the judge's raw reply and its verdict.
        judged = not all(sides.holds_votes(layout, [column]) for column in both)
        verdicts = [c for c in clear if "raw" in said[c] or (judged and sides.holds_votes(layout, [c]))]
        clear = [column for column in clear if column in both or column not in verdicts]
    # Beside a base model's column, an original or model answer is the data set's own.
    own = [column for column in clear if "original" in said[column] or said[column] == {"model", "answer"}]
    if any(names.stage(column) == "before" for column in clear if column not in own):
        clear = [column for column in clear if column not in own]
        either += [column for column in own if said[column] & names.ANSWER]
    return clear, either, unknown


def _holds_answers(layout: Layout, column: str, others: list[str]) -> bool:
    """Beside a column of text, numbers and objects need more than an answer's word in their name."""
    if layout.has_text(column) or doubts.resembles_references(layout, column):
        return True
    whose = set(names.words(column)) - names.FILLER
    worded = [set(names.words(other)) - names.FILLER for other in others if layout.has_text(other)]
    if not worded and {*names.MODELS, "prediction"}.intersection(names.words(column)):
        return True
    return _only_names_a_system(column) and whose not in worded


def _choose(
    clear: list[str], either: list[str], unknown: list[str], kind: Kind, has_reference: bool
) -> tuple[list[str], str]:
    """The answer columns, and one among them that could as well be something else."""
    if len(clear) == 1 and kind == "alone":
        # Half of a before-and-after pair: the other half may be among the remaining columns.
        when = names.stage(clear[0])
        if unknown and (when or set(names.words(clear[0])) & names.MODELS):
            return clear + unknown, unknown[0] if when == "after" or len(unknown) > 1 else ""
        if either and when:
            return clear + either, "" if has_reference else either[0]
    if clear:
        return clear, ""
    if either and (len(either) > 1 or has_reference or not unknown or kind == "joined"):
        return either, either[-1] if len(either) > 1 and not has_reference else ""
    if either:
        return either + unknown, either[0]
    sure = not unknown or has_reference or (kind == "joined" and len(unknown) == 1)
    return unknown, "" if sure else unknown[0]


def _question(layout: Layout, doubt: str) -> str:
    answers = layout.all("answer")
    others = [column for column in answers if column != doubt]
    role = "ignore" if layout.all("reference") else "reference"
    otherwise = f"{flags(role, [doubt])} {flags('answer', others)}".rstrip()
    values = {
        "name": layout.table.name,
        "column": doubt,
        "flags": flags("answer", answers),
        "otherwise": otherwise,
    }
    if role == "ignore":
        return say(
            "{name}: does {column} hold a model's answers? If so, add {flags} (baseline first); if it holds "
            "something else, add {otherwise}.",
            **values,
        )
    return say(
        "{name}: does {column} hold a model's answers? If so, add {flags} (baseline first); if it holds the "
        "right ones, add {otherwise}.",
        **values,
    )


def _could_answer(layout: Layout, column: str) -> bool:
    said = set(names.words(column))
    if not said or said & _NO_ANSWERS or names.plain(column) == "system":
        return False
    if _asks(column) and not ("query" in said and tasks.holds_sql(layout, column)):
        return False
    if said & _JUDGING and not names.stage(column):
        return False
    if said & (names.LOWER | names.HIGHER):
        return bool(said & names.ANSWER) and layout.has_words(column)
    return not _is_label(layout, column) and not _holds_stages(layout, column)


def _holds_stages(layout: Layout, column: str) -> bool:
    found = layout.values(column)
    few_and_short = len(found) <= 10 and all(len(value) <= 30 for value in found)
    return few_and_short and set(map(names.stage, found)) == {"before", "after"}


def _names_a_system(column: str) -> bool:
    said = set(names.words(column))
    telling = said & (names.ANSWER | names.MODELS | names.CHECKPOINT | {"model"})
    return bool(names.stage(column) or telling) or ("system" in said and len(said) > 1)


def _only_names_a_system(column: str) -> bool:
    """`tuned_answer` holds answers even if they are numbers; `tuned_fluency` does not."""
    said = set(names.words(column)) - names.FILLER
    return all(names.stage(word) or len(word) == 1 or word in names.CHECKPOINT for word in said)


def _is_label(layout: Layout, column: str) -> bool:
    """Whether the column says which system a row belongs to, as opposed to holding sentences."""
    return names.plain(column) in _SYSTEMS and layout.has_names(column)


def _is_training_format(layout: Layout) -> bool:
    """Alpaca's and Dolly's columns, where the output is what a person wrote."""
    columns = set(layout.table.columns)
    known = {"instruction", "input", "output"} <= columns or {"instruction", "context", "response"} <= columns
    return known and not any(_is_label(layout, column) for column in layout.table.columns)


def _guess_systems(layout: Layout) -> None:
    answers, rows = layout.all("answer"), layout.table.rows.values()
    if not answers or layout.all("system"):
        return
    if models := sides.model_columns(layout):
        layout.take("system", models if len(sides.models(layout, models)) == 2 else [])
        return
    repeats = any(
        len(layout.values(column)) < len(rows) for column in layout.all("id") + layout.all("prompt")
    )
    chosen: list[str] = []
    constant: list[str] = []
    groups = 1
    for column in layout.free():
        name, found, label = names.plain(column), layout.values(column), _is_label(layout, column)
        if label and len(found) == 1:
            # Alone, `system` is more often a system prompt, and a step is no name.
            if name.startswith(("model", "generator")) or _names_a_system(found[0]):
                constant.append(column)
            continue
        of_models = name.startswith(("model", "generator")) or not layout.one("prompt")
        long_form = _holds_stages(layout, column) or (label and of_models and len(found) < len(rows))
        if (label and repeats) or (long_form and len(answers) == 1):
            finer = len({tuple(cells.text(row.get(c)) for c in (*chosen, column)) for row in rows})
            if finer > groups:
                chosen, groups = [*chosen, column], finer
    layout.take("system", chosen or (constant[:1] if len(answers) == 1 else []))


def _guess_votes(layout: Layout) -> None:
    system, answers = layout.one("system"), layout.all("answer")
    systems = sides.models(layout, layout.all("system")) if system else answers
    if both := sides.answer_columns(layout):
        # annotator1, annotator2 and annotator3 are one panel; a judge's column beside them is another.
        panels: dict[frozenset[str], list[str]] = {}
        for column in layout.free():
            said = frozenset(word for word in names.words(column) if len(word) > 1 and word.isalpha())
            if said & _VOTES and not said & (names.HIGHER | names.BOOKKEEPING):
                panels.setdefault(said, []).append(column)
        for said in sorted(panels, key=lambda said: "winner" not in said):
            # human_a and human_b are each answer's own mark.
            marks = len(panels[said]) == 2 and sides.pair(panels[said]) and not said & _VOTERS
            if not marks and sides.holds_votes(layout, panels[said]):
                layout.take("preference", panels[said])
    if len(systems) != 2:
        return
    for column in layout.free():
        if "winner" not in names.words(column) or sides.are_zero_or_one(layout, [column]):
            continue
        votes = list(map(cells.text, cells.sample(layout.table, column)))
        unknown = [vote for vote in votes if reported.winner(vote, systems) is None]
        if both:
            unknown = [vote for vote in unknown if sides.side_of(vote) is None]
        if 2 * len(unknown) < len(votes):
            layout.take("preference", [column])


def _guess_scores(layout: Layout) -> None:
    answers, table = layout.all("answer"), layout.table
    filled = [column for column in layout.free() if cells.is_numeric(table, column)]
    layout.take("score", list(reported.owned(filled, answers)))
    numeric = [column for column in filled if not set(names.words(column)) & names.BOOKKEEPING]
    if len(answers) == 1:
        measures = [c for c in numeric if reported.direction(c) != "neither" or _holds_shares(layout, c)]
        layout.take("score", [column for column in measures if not names.stage(column)])
    elif answers:
        # annotator1 is the first person, and not the first answer's mark.
        people = [c for c in numeric if names.plain(c).rstrip("0123456789") in _VOTERS]
        layout.take("score", list(reported.pair([c for c in numeric if c not in people], answers)))


def _holds_shares(layout: Layout, column: str) -> bool:
    """Varying fractions between 0 and 1 are some measure's scores, whatever it is called."""
    found = {cells.number(cell) for cell in cells.sample(layout.table, column)} - {None}
    return len(found) > 1 and not found <= {0, 1} and all(0 <= (value or 0) <= 1 for value in found)
