"""Taking work in, and scoring it."""
