"""A chat model behind an OpenAI-compatible endpoint."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from typing import Any

from evalcore.errors import ModelError
from evalcore.records import Message, Progress
from evalcore.store.cache import cached

OPENAI_URL = "https://api.openai.com/v1"
CONCURRENCY = 8
TIMEOUT_SECONDS = 120


@dataclass
class Completion:
    text: str | None
    error: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    """What was sent besides the model and the messages."""


@dataclass
class Endpoint:
    model: str
    _takes_temperature: bool = field(default=True, init=False)

    @property
    def url(self) -> str:
        return (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).rstrip("/")

    def check(self) -> None:
        """Refuse what can be seen to fail without a call."""
        if not self.url.startswith(("http://", "https://")):
            raise ModelError("OPENAI_BASE_URL is not a web address; write it as http://localhost:11434/v1.")
        if self.url == OPENAI_URL and not os.environ.get("OPENAI_API_KEY"):
            raise ModelError(
                f"The judge {self.model} needs a key; set OPENAI_API_KEY, or use the builtin judge."
            )

    def complete(self, conversations: Sequence[list[Message]], progress: Progress) -> list[Completion]:
        """One reply each. A failed call has an error, and is tried again next time."""
        scope = ("complete", self.url, self.model)
        return cached(scope, conversations, Completion, self._call_all, progress, keep=lambda r: not r.error)

    def _call_all(self, conversations: list[list[Message]]) -> Iterator[dict[int, Completion]]:
        import openai

        self.check()
        key = os.environ.get("OPENAI_API_KEY") or "none"
        with openai.OpenAI(base_url=self.url, api_key=key, timeout=TIMEOUT_SECONDS) as client:
            # Alone at first, so that a bad key, a dead endpoint or a refused parameter costs one call.
            yield {0: self._call(client, conversations[0], first=True)}
            pool = ThreadPoolExecutor(CONCURRENCY)
            try:
                calls = {pool.submit(self._call, client, c): i for i, c in enumerate(conversations) if i}
                for call in as_completed(calls):
                    yield {calls[call]: call.result()}
            finally:
                pool.shutdown(cancel_futures=True)

    def _call(self, client: Any, messages: list[Message], first: bool = False) -> Completion:
        import openai

        parameters: dict[str, Any] = {"temperature": 0} if self._takes_temperature else {}
        if self.url == OPENAI_URL:
            parameters["store"] = False
        sent = [{"role": message.role, "content": message.content} for message in messages]
        try:
            response = client.chat.completions.create(model=self.model, messages=sent, **parameters)
            return Completion(*_read(response.choices[0]), parameters)
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            raise ModelError(
                f"The endpoint refused the key for {self.model}; check OPENAI_API_KEY."
            ) from None
        except openai.NotFoundError:
            raise ModelError(
                f"The endpoint has no model {self.model}; check its name and OPENAI_BASE_URL."
            ) from None
        except openai.APIConnectionError:
            if first:
                raise ModelError("The judge's endpoint does not answer; check OPENAI_BASE_URL.") from None
            failure = "the endpoint did not answer"
        except openai.APIStatusError as error:
            # Reasoning models take no temperature, and only asking tells which they are.
            if error.status_code == 400 and "temperature" in parameters and "temperature" in error.message:
                self._takes_temperature = False
                return self._call(client, messages, first)
            failure = f"the endpoint answered with status {error.status_code}"
        except (AttributeError, LookupError, TypeError, ValueError):
            # The SDK hands over whatever came with status 200, such as a proxy's sign-in page.
            failure = "the endpoint's reply was not a chat completion"
        return Completion(None, failure, parameters)


def _read(choice: Any) -> tuple[str | None, str]:
    """The reply's text, and why it cannot be used if it cannot."""
    text = choice.message.content
    if choice.finish_reason == "length":
        return text, "the reply was cut off by its length limit"
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return choice.message.refusal, "the model refused"
    return text, "" if text and text.strip() else "the reply was empty"
