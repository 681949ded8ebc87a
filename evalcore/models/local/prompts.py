"""From chats to token ids, with the answer's place known by position."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from jinja2 import TemplateError

from evalcore.core.errors import first_line
from evalcore.core.records import Message, digest
from evalcore.core.text.messages import Said, say
from evalcore.core.text.thinking import closing_mark, left_open, opening_mark, split_thinking
from evalcore.models.local.templates.plain import PlainTemplate
from evalcore.models.local.templates.process import TemplateProcess
from evalcore.models.system import Chat, Continuation
from evalcore.models.tool_calls import SAMPLE, SAMPLE_CALL, ToolChat, exchange, read_calls

# Unicode non-characters, which no real text holds. One breaks up a control token typed by a user until
# it is tokenised as text; the other stands in for the answer, to show where a template puts it.
_BREAK = "\ufdd0"
_SLOT = "\ufdd1"
TEMPLATE_DATE = date(2025, 1, 1)
# Replaced in the template's text, because transformers lets no function be passed to a template.
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


class Unusable(Exception):
    """One row cannot be put to the model. The message is the reason it is unscored."""


@dataclass
class Encoded:
    ids: list[int]
    start: int
    """The position of the first scored token."""
    source: list[int] = field(default_factory=list)
    """What an encoder reads, where the model has one. `ids` are then the decoder's."""

    @property
    def length(self) -> int:
        return len(self.source) + len(self.ids)


class Prompter:
    def __init__(self, tokenizer: Any, template: str = "auto", system_prompt: str = "") -> None:
        self.tokenizer = tokenizer
        self.system_prompt = system_prompt
        self.decoder_opening: list[int] = []
        """What the answer of an encoder-decoder model starts from. Empty for any other model."""
        self.sandbox: TemplateProcess | None = None
        """Where the chat template runs, if it is not the model's own."""
        chat = template == "auto" and tokenizer.chat_template
        self.plain = None if chat else PlainTemplate.named("none" if template == "auto" else template)
        added = tokenizer.added_tokens_decoder.values()
        self._control = _any_of([token.content for token in added if token.special])
        self._added = _any_of([token.content for token in added if token.content.strip()])
        bos = tokenizer.bos_token_id
        self._bos = bos if bos is not None and tokenizer.encode("a")[:1] == [bos] else None

    @property
    def template(self) -> str:
        return self.plain.text if self.plain else str(self.tokenizer.get_chat_template())

    @property
    def end_of_turn_id(self) -> int | None:
        try:
            ending = self._frame(Chat((), "Hello"), "Hello")[2]
        except Unusable:
            return None
        return self._ids(ending)[-1] if ending else None

    def identity(self, files: str | None) -> str:
        """Equal for two that give the same ids. `files` stands in where a tokenizer cannot be written out."""
        core = getattr(self.tokenizer, "backend_tokenizer", None)
        # Training leaves its padding and truncation in the file, and neither is used here.
        parts = json.loads(core.to_str()) | {"padding": None, "truncation": None} if core else files
        tokens = (self.tokenizer.bos_token, self.tokenizer.eos_token, self._bos)
        return digest(type(self.tokenizer).__name__, parts, tokens, self.template)

    def prompt_ids(self, chat: Chat) -> list[int]:
        if isinstance(chat, ToolChat):
            return self._with_bos(self._ids(self._with_tools(chat, True)))
        # A trailing space belongs to the answer's first token.
        text = self._plain(chat).rstrip(" ") if self.plain else self._asking(chat)
        return self._with_bos(self._ids(text))

    def opened(self, prompt: list[int]) -> str:
        """The mark with which the template has opened the thinking at the prompt's end, or nothing."""
        return "" if self.decoder_opening else left_open(self.decode(prompt[-16:]))

    def calls_tools(self) -> bool:
        """Whether the template shows tools and their results, and writes a call as `read_calls` reads it."""
        if self.plain or self.decoder_opening:
            return False
        called, answered = exchange(1, "", SAMPLE_CALL, "06:42")
        try:
            before = self._with_tools(SAMPLE, True)
            written = self._with_tools(replace(SAMPLE, later=(called,)), False)
            after = self._with_tools(replace(SAMPLE, later=(called, answered)), True)
        except (Unusable, LookupError, TypeError, ValueError):
            return False
        call = written[written.rfind(SAMPLE.prompt) :]
        return SAMPLE_CALL.name in before and "06:42" in after and read_calls(call)[1] == [SAMPLE_CALL]

    def text_ids(self, text: str) -> list[int]:
        """Raw text, with no template."""
        return self._with_bos(self._ids(self._escape(text)))

    def encode(self, request: Continuation) -> Encoded:
        answer = self._escape(request.text)
        if opening := opening_mark(request.text):
            # The marks of a reference's thinking are the model's to write, control tokens or not.
            for mark in (opening, closing_mark(opening)):
                answer = answer.replace(self._escape(mark), mark, 1)
        if isinstance(request.after, str):
            head, ending = self._escape(request.after), self.tokenizer.eos_token or ""
            answer = self._spaced(head, answer)
        else:
            head, answer, ending = self._frame(request.after, answer)
        ending = ending if request.end_of_turn else ""
        expected = squeezed(request.text + ending)

        before = self._with_bos(self._ids(head))
        ids = self._with_bos(self._ids(head + answer + ending))
        start = next((i for i, (a, b) in enumerate(zip(before, ids, strict=False)) if a != b), len(before))
        if squeezed(self.decode(ids[start:])) != expected:
            # A token straddles the boundary, so give the answer the tokens it would be generated with.
            ids, start = before + self._ids(answer + ending), len(before)
            if squeezed(self.decode(ids[start:])) != expected:
                raise Unusable(
                    say("the tokenizer or template changes the reference, so its tokens are not the text")
                )
        if not 0 < start < len(ids):
            raise Unusable(say("there is no prompt or no answer to score"))
        return Encoded(ids, 1 if request.with_prompt else start)

    def decode(self, ids: list[int]) -> str:
        return str(self.tokenizer.decode(ids, skip_special_tokens=False, clean_up_tokenization_spaces=False))

    def pieces(self, ids: list[int]) -> list[tuple[str, int]]:
        """(text, number of tokens) for each shortest run of tokens that decodes to whole characters."""
        pieces: list[tuple[str, int]] = []
        previous = start = 0
        for end in range(1, len(ids) + 1):
            # Decoding after the previous piece keeps the leading space that SentencePiece would drop.
            text = self.decode(ids[previous:end])
            if text.endswith("\ufffd") and end < len(ids):
                continue
            pieces.append((text[len(self.decode(ids[previous:start])) :], end - start))
            previous, start = start, end
        return pieces

    def _frame(self, chat: Chat, answer: str) -> tuple[str, str, str]:
        """The text before the answer, the answer as the template writes it, and its end-of-turn token."""
        eos = self.tokenizer.eos_token or ""
        if self.plain:
            text = self._plain(chat)
            head = text.rstrip(" ")
            return head, text[len(head) :] + self._spaced(text, answer), eos

        def ending_with(text: str) -> str:
            return self._render([*self._messages(chat), Message("assistant", text)], False, chat.thinks)

        head, slot, tail = ending_with(_SLOT).rpartition(_SLOT)
        full = ending_with(answer)
        if not slot or not full.endswith(tail):
            raise Unusable(say("the chat template does not write out the answer"))
        written = full[len(head) : len(full) - len(tail)]
        thinks = split_thinking(answer)[1] != answer
        if full.startswith(head) and (not thinks or squeezed(written) == squeezed(answer)):
            answer = written
        else:
            # Reasoning templates drop an answer's own thinking, or open the turn differently for it.
            head = self._asking(replace(chat, thinks=thinks))
        if opening_mark(answer):
            head = head.removesuffix(left_open(head))
        closing = self._added.search(tail)
        return head, answer, tail[: closing.end()] if closing else eos

    def _asking(self, chat: Chat) -> str:
        return self._render(self._messages(chat), True, chat.thinks)

    def _messages(self, chat: Chat) -> list[Message]:
        messages = [*chat.history, Message("user", chat.prompt)]
        if self.system_prompt and messages[0].role != "system":
            messages.insert(0, Message("system", self.system_prompt))
        return [Message(message.role, self._escape(message.content)) for message in messages]

    def _plain(self, chat: Chat) -> str:
        assert self.plain
        history = tuple(self._messages(chat)[:-1])
        return self.plain.render(Chat(history, self._escape(chat.instruction), self._escape(chat.input)))

    def _with_tools(self, chat: ToolChat, to_generate: bool) -> str:
        later, tools = json.loads(self._escape(json.dumps([chat.later, chat.tools], ensure_ascii=False)))
        return self._render(self._messages(chat), to_generate, chat.thinks, later, tools)

    def _render(
        self,
        messages: list[Message],
        to_generate: bool,
        thinks: bool,
        later: Sequence[Any] = (),
        tools: Any = None,
    ) -> str:
        template = self.tokenizer.get_chat_template(tools=tools) if tools else self.template
        turns = [*({"role": message.role, "content": message.content} for message in messages), *later]
        settings = {
            "tools": tools,
            "add_generation_prompt": to_generate,
            "chat_template": _TODAY.sub(lambda call: repr(TEMPLATE_DATE.strftime(call[2])), template),
            # Granite's and DeepSeek's templates have the second name for the switch.
            "enable_thinking": thinks,
            "thinking": thinks,
        }
        try:
            if self.sandbox:
                return self.sandbox.render(turns, self.tokenizer.special_tokens_map | settings)
            return str(self.tokenizer.apply_chat_template(turns, tokenize=False, **settings))
        except TemplateError as error:
            why = error.message if isinstance(error.message, Said) else first_line(error)
            raise Unusable(say("the chat template refuses this conversation ({why})", why=why)) from None

    def _spaced(self, head: str, answer: str) -> str:
        """An answer follows "Answer:" after a space, and follows a line break or control token directly."""
        after_control = any(match.end() == len(head) for match in self._control.finditer(head))
        return answer if after_control or not head[-1:].strip() or not answer[:1].strip() else f" {answer}"

    def _escape(self, text: str) -> str:
        return self._control.sub(lambda match: match[0][0] + _BREAK + match[0][1:], text)

    def _ids(self, text: str) -> list[int]:
        if _BREAK not in text:
            return list(self.tokenizer.encode(text, add_special_tokens=False))
        ids: list[int] = []
        for index, part in enumerate(self._control.split(text)):
            as_text = index % 2 == 0
            ids += self.tokenizer.encode(
                part.replace(_BREAK, ""), add_special_tokens=False, split_special_tokens=as_text
            )
        return ids

    def _with_bos(self, ids: list[int]) -> list[int]:
        return ids if self._bos is None or ids[:1] == [self._bos] else [self._bos, *ids]


def _any_of(texts: list[str]) -> re.Pattern[str]:
    return re.compile("(" + ("|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)") + ")")


def squeezed(text: str) -> str:
    """Without the differences that tokenizers and templates make on purpose: spacing and normal form."""
    return "".join(unicodedata.normalize("NFKC", text).split())
