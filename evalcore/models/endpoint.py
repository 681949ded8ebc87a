"""A chat model behind an OpenAI-compatible endpoint."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Any

from evalcore.errors import ModelError
from evalcore.models.system import Reply
from evalcore.records import Message, Progress
from evalcore.store.cache import cached

OPENAI_URL = "https://api.openai.com/v1"
CONCURRENCY = 8
TIMEOUT_SECONDS = 120


@dataclass
class Endpoint:
    model: str

    @property
    def url(self) -> str:
        return (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).rstrip("/")

    def complete(self, conversations: Sequence[list[Message]], progress: Progress) -> list[Reply]:
        """One reply each. A failed call is a `Reply` with an error, and is tried again next time."""
        scope = ("complete", self.url, self.model)
        return cached(scope, conversations, Reply, self._call_all, progress, keep=lambda reply: not reply.error)

    def _call_all(self, conversations: list[list[Message]]) -> Iterator[dict[int, Reply]]:
        import openai

        key = os.environ.get("OPENAI_API_KEY")
        if not key and self.url == OPENAI_URL:
            raise ModelError(f"The judge {self.model} needs a key; set OPENAI_API_KEY, or use the builtin judge.")
        with openai.OpenAI(base_url=self.url, api_key=key or "none", timeout=TIMEOUT_SECONDS) as client:
            # Alone at first, so that a bad key or a dead endpoint costs one call.
            yield {0: self._call(client, conversations[0], first=True)}
            pool = ThreadPoolExecutor(CONCURRENCY)
            try:
                calls = {pool.submit(self._call, client, c): i for i, c in enumerate(conversations) if i}
                for call in as_completed(calls):
                    yield {calls[call]: call.result()}
            finally:
                pool.shutdown(cancel_futures=True)

    def _call(self, client: Any, messages: list[Message], first: bool = False) -> Reply:
        import openai

        private = {"store": False} if self.url == OPENAI_URL else {}
        sent = [{"role": message.role, "content": message.content} for message in messages]
        try:
            response = client.chat.completions.create(model=self.model, messages=sent, temperature=0, **private)
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            raise ModelError(f"The endpoint refused the key for {self.model}; check OPENAI_API_KEY.") from None
        except openai.NotFoundError:
            raise ModelError(f"The endpoint has no model {self.model}; check its name.") from None
        except openai.APIConnectionError:
            if first:
                raise ModelError("The judge's endpoint does not answer; check OPENAI_BASE_URL.") from None
            return Reply(None, "the endpoint did not answer")
        except openai.APIStatusError as error:
            return Reply(None, f"the endpoint answered with status {error.status_code}")
        choice = response.choices[0]
        if choice.finish_reason == "length":
            return Reply(choice.message.content, "the reply was cut off by its length limit")
        if choice.message.refusal or not choice.message.content:
            return Reply(None, "the model refused" if choice.message.refusal else "the reply was empty")
        return Reply(choice.message.content, stop="end")
