"""Which tokenizer and chat template a system uses: its model's, its adapter's, or a GGUF file's."""

import json
from pathlib import Path
from typing import Any

import transformers
from transformers import AutoTokenizer
from transformers.utils.hub import cached_file

from evalcore.core import settings
from evalcore.core.errors import ModelError
from evalcore.core.text.messages import say
from evalcore.models.local.adapters.saved import Adapter
from evalcore.models.local.hub_errors import hub_error
from evalcore.models.local.locate import Checkpoint

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def load_tokenizer(checkpoint: Checkpoint, adapter: Adapter | None, for_baseline: bool) -> Any:
    """The tokenizer that `adapter` was trained with.

    The baseline takes it too, so that both get the same ids, unless it has tokens that the base never
    had; the baseline then takes only its template.
    """
    own = read_tokenizer(checkpoint.name, checkpoint.source, checkpoint.revision)
    if checkpoint.original:
        from evalcore.models.local.gguf.reading import has_vocabulary

        # A GGUF file keeps the tokens, but only names the way in which a text is split into them.
        if has_vocabulary(own, original := load_tokenizer(checkpoint.original, None, for_baseline=True)):
            original.chat_template = own.chat_template or original.chat_template
            own = original
    if not own.chat_template and "text_config" in checkpoint.config:
        own.chat_template = _processors_template(checkpoint)
    if adapter is None or adapter.tokenizer_identity is None:
        return own
    if not (adapter.folder / "tokenizer_config.json").exists():
        template = adapter.folder / "chat_template.jinja"
        own.chat_template = template.read_text("utf-8") if template.exists() else own.chat_template
        return own
    saved = read_tokenizer(adapter.name, str(adapter.folder), None)
    saved.chat_template = saved.chat_template or own.chat_template
    if for_baseline and saved.get_vocab() != own.get_vocab():
        own.chat_template = saved.chat_template
        return own
    return saved


def _processors_template(checkpoint: Checkpoint) -> str | None:
    """A model that also reads images may keep its template in a file that no tokenizer opens."""
    try:
        file = cached_file(checkpoint.source, "chat_template.json", revision=checkpoint.revision)
        return str(json.loads(Path(str(file)).read_bytes())["chat_template"])
    except (OSError, ValueError, LookupError):
        return None


def read_tokenizer(name: str, source: str, revision: str | None) -> Any:
    try:
        tokenizer = AutoTokenizer.from_pretrained(
            source, revision=revision, trust_remote_code=settings.trust_remote_code()
        )
    except Exception as error:
        raise hub_error(say("The tokenizer of {name}", name=name), error) from error
    # With its files missing, a tokenizer still loads, empty.
    if not tokenizer.encode("a", add_special_tokens=False):
        raise ModelError(
            say("{name} has no tokenizer files; save the tokenizer into the same folder.", name=name)
        )
    return tokenizer
