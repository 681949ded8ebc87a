"""How an answer came about, as labelled text: the passages that it had, or an agent's steps."""

from evalcore.core.records import Answer, Message, Run, Step, Trace
from evalcore.core.text.plural import counted
from evalcore.report.blocks.kinds import Walk
from evalcore.views.rules.retrieval import RETRIEVED


def walk(run: Run, answer: Answer | None) -> Walk | None:
    if answer is None or answer.trace is None:
        return None
    return _steps(answer.trace) if answer.trace.steps else _retrieval(run, answer, answer.trace)


def as_text(shown: Walk) -> str:
    return "\n\n".join([shown.title, *(f"{label}:\n{text}" for label, text in shown.parts)])


def instructions(answer: Answer | None) -> list[tuple[str, str]]:
    """An agent's first prompt, which is long and much the same for every question."""
    if not (answer and answer.trace and answer.trace.steps):
        return []
    offered = f"\n\nTools: {', '.join(answer.trace.tools)}" if answer.trace.tools else ""
    return [("The first prompt", _conversation(answer.trace.sent) + offered)]


def out_of_steps(answer: Answer) -> bool:
    last = answer.trace.steps[-1] if answer.trace and answer.trace.steps else Step()
    return last.malformed or last.tool is not None


def _retrieval(run: Run, answer: Answer, trace: Trace) -> Walk:
    parts = []
    for number, passage in enumerate(trace.passages or [], 1):
        score = "" if passage.score is None else f"score {passage.score:.3g}"
        parts.append((" · ".join(filter(None, [f"Passage {number}", passage.source, score])), passage.text))
    parts.append(("Final prompt", _conversation(trace.sent) or "The function did not return it."))
    reply = answer.text if answer.raw is None else answer.raw
    parts.append((f"Reply · {_tokens(answer)}", f"None: {answer.error}" if reply is None else reply))
    if trace.passages is None:
        return Walk("Trace: it answered without the documents", parts)
    if not trace.passages:
        return Walk("Trace: retrieval found no passage", parts)
    found = counted(len(trace.passages), "passage")
    held = run.column(RETRIEVED.name, answer.system).get(answer.example)
    if held and held.value == 1:
        verb = "holds" if len(trace.passages) == 1 else "hold"
        found += f" that {verb} the answer, so a wrong answer would be the model's"
    elif held and held.value == 0:
        found += " without the answer, so a wrong answer would be retrieval's"
    return Walk(f"Trace: {found}", parts)


def _steps(trace: Trace) -> Walk:
    parts = []
    for number, step in enumerate(trace.steps, 1):
        if step.reply or not step.tool:
            parts.append((f"Step {number} · {_tokens(step)}", step.reply or "An empty reply."))
        if step.malformed:
            parts.append((f"Step {number} was malformed, and the model was told", step.result))
        elif step.tool:
            parts.append((f"Step {number} ran {step.tool}, which gave", step.result))
    protocol = "native tool calls" if trace.tools else "the text protocol"
    return Walk(f"Trace: {counted(len(trace.steps), 'step')}, through {protocol}", parts)


def _tokens(of: Answer | Step) -> str:
    if of.prompt_tokens is None or of.answer_tokens is None:
        return "tokens not reported"
    return f"{of.prompt_tokens:,} tokens in, {of.answer_tokens:,} out"


def _conversation(messages: list[Message]) -> str:
    if len(messages) == 1:
        return messages[0].content
    return "\n\n".join(f"[{message.role}] {message.content}" for message in messages)
