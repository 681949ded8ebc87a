"""What a call costs, from the endpoint's settings or the list that comes with genai-prices."""

from contextlib import suppress

from evalcore.models.remote.connections import OPENAI, Connection


def is_hosted(connection: Connection) -> bool:
    """Whether the address is a known provider's, and so not a server of the user's own."""
    from genai_prices.data_snapshot import get_snapshot

    try:
        return connection.at_openai or bool(get_snapshot().find_provider(None, None, connection.address))
    except LookupError:
        return False


def cost_of(
    name: str, connection: Connection, model: str, prompt_tokens: int, answer_tokens: int, reused: int = 0
) -> float | None:
    """In US dollars, or None if unknown. `reused` counts prompt tokens that the provider had cached."""
    if prices := connection.prices:
        return (prompt_tokens * prices.input + answer_tokens * prices.output) / 1e6
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=prompt_tokens, output_tokens=answer_tokens, cache_read_tokens=reused)
    with suppress(LookupError):
        return float(calc_price(usage, model, provider_api_url=connection.address).total_price)
    # A name says nothing about what some other server charges, but OPENAI_BASE_URL is often a proxy.
    if name == OPENAI:
        with suppress(LookupError):
            return float(calc_price(usage, model, provider_id=OPENAI).total_price)
    return None
