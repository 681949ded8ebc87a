"""Plain-text prompt templates, for models that were not tuned with a chat template."""

import re
from dataclasses import dataclass

from evalcore.core.errors import InputError
from evalcore.core.text.messages import say
from evalcore.models.system import Chat

_FIELD = re.compile(r"\{(prompt|instruction|input)\}")


@dataclass(frozen=True)
class PlainTemplate:
    text: str
    with_input: str = ""
    """The variant for an example that has an input, where the template has one."""

    @classmethod
    def named(cls, name: str) -> "PlainTemplate":
        """A built-in template, or `name` itself. A line break is hard to type in a shell, so \\n is one."""
        if name in _BUILT_IN:
            return _BUILT_IN[name]
        if "{prompt}" not in name and "{instruction}" not in name:
            raise InputError(
                say(
                    "The template {name!r} has no {{prompt}}; add one, or use auto, alpaca or none.",
                    name=name,
                )
            )
        return cls(name.replace("\\n", "\n"))

    def render(self, chat: Chat) -> str:
        """The system prompt, each earlier exchange, then the prompt."""
        text = ""
        for message in chat.history:
            if message.role == "user":
                text += self._fill(Chat((), message.content))
            else:
                text += (" " if text[-1:].strip() else "") + message.content + "\n\n"
        return text + self._fill(chat)

    def _fill(self, chat: Chat) -> str:
        text = self.with_input if chat.input and self.with_input else self.text
        # A template with no place for the input must not lose it.
        instruction = chat.instruction if "{input}" in text else chat.prompt
        fields = {"prompt": chat.prompt, "instruction": instruction, "input": chat.input}
        return _FIELD.sub(lambda match: fields[match[1]], text)


# Alpaca's wording is a format that models were trained on, so it has to be exact.
_REQUEST = "Write a response that appropriately completes the request.\n\n### Instruction:\n{instruction}\n\n"
_BUILT_IN = {
    "none": PlainTemplate("{prompt}\n"),
    "alpaca": PlainTemplate(
        f"Below is an instruction that describes a task. {_REQUEST}### Response:\n",
        "Below is an instruction that describes a task, paired with an input that provides further context. "
        f"{_REQUEST}### Input:\n{{input}}\n\n### Response:\n",
    ),
}
