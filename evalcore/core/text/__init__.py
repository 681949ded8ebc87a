"""Reading plain text, whatever it is scored by."""
