"""Short ways into evalcore's engine, shared by the model, loss and GPU tests."""

import json
from pathlib import Path
from typing import Any

from evalcore.core.records import Run, no_progress
from evalcore.core.spec import Spec
from evalcore.engine.run import evaluate
from evalcore.models.system import Chat, Continuation, Likelihood, Reply
from evalcore.models.systems import open_systems

Conversation = list[dict[str, str]]


def conversation(*turns: str, system: str = "") -> Conversation:
    messages = [{"role": ("user", "assistant")[i % 2], "content": turn} for i, turn in enumerate(turns)]
    return [{"role": "system", "content": system}, *messages] if system else messages


CHATS = [
    conversation("What is the capital of France?", "The capital of France is Paris."),
    conversation("Name a colour.", "Blue.", "Another?", "Red, of course!\nOr green 🙂"),
    conversation("한국의 수도는?", "서울입니다.", system="Answer politely."),
    conversation("2 + 2?", "4"),
]
QUESTIONS = [Chat((), text) for text in ("Hi", "What is the capital of France, and why?", "Name a colour.")]
REQUESTS = [Continuation(chat, "Blue is the colour. " * n + "Yes") for n, chat in enumerate(QUESTIONS)]


def write_chats(path: Path, chats: list[Conversation]) -> Path:
    path.write_text("".join(json.dumps({"messages": chat}) + "\n" for chat in chats), "utf-8")
    return path


def spec_for(base: str | Path, *adapters: Path, **settings: Any) -> Spec:
    return Spec(base=str(base), adapters=list(map(str, adapters)), **{"quant": "none"} | settings)


def loss_run(data: Path, base: str | Path, *adapters: Path, **settings: Any) -> Run:
    return evaluate(spec_for(base, *adapters, data=str(data), views=["loss"], **settings))


def loss_of(run: Run, system: str) -> list[tuple[float | None, float]]:
    return [(score.value, score.weight) for score in run.column("loss", system).values()]


def likelihoods(spec: Spec, requests: list[Continuation] = REQUESTS) -> list[list[Likelihood]]:
    with open_systems(spec) as systems:
        return [system.likelihood(requests, no_progress) for system in systems]


def replies(spec: Spec, chats: list[Chat] = QUESTIONS) -> list[list[Reply]]:
    with open_systems(spec) as systems:
        return [system.generate(chats, no_progress) for system in systems]
