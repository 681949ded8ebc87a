"""See what a fine-tune changed. The modules inside are private; use the app or the command line."""

__all__: list[str] = []
