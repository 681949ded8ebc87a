"""Why a model could not be fetched or read, in words that name the fix."""

from evalcore.core.errors import ModelError, first_line
from evalcore.core.text.messages import say


def hub_error(name: str, error: BaseException) -> ModelError:
    """Libraries wrap the hub's error, so its causes count too."""
    from huggingface_hub import errors

    chain: list[BaseException] = [error]
    while (cause := chain[-1].__cause__) is not None:
        chain.append(cause)
    statuses = {getattr(getattr(link, "response", None), "status_code", None) for link in chain}

    def caused_by(*kinds: type[BaseException]) -> bool:
        return any(isinstance(link, kinds) for link in chain)

    if caused_by(errors.GatedRepoError):
        return ModelError(
            say("{name} is gated; accept its terms on its hub page, then run 'hf auth login'.", name=name)
        )
    if caused_by(errors.RemoteEntryNotFoundError):
        return ModelError(
            say(
                "{name} is not a transformers model; give an adapter as --adapter, not as a model.", name=name
            )
        )
    if caused_by(errors.HFValidationError) or statuses & {401, 403, 404}:
        return ModelError(
            say(
                "{name} is neither a folder here nor a model that the hub will serve; check the spelling, "
                "or run 'hf auth login' if it is private.",
                name=name,
            )
        )
    if caused_by(errors.LocalEntryNotFoundError, ConnectionError, TimeoutError):
        return ModelError(
            say(
                "{name} is not downloaded yet and the hub cannot be reached; connect to the internet or "
                "give a local folder.",
                name=name,
            )
        )
    if "trust_remote_code" in str(error):
        return ModelError(
            say(
                "{name} needs to run its own code; if you trust it, set EVALCORE_TRUST_REMOTE_CODE=1.",
                name=name,
            )
        )
    return ModelError(
        say(
            "{name} could not be loaded ({why}); check that its files are complete.",
            name=name,
            why=first_line(error),
        )
    )
