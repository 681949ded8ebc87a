"""Rules that hold an answer against its references."""
