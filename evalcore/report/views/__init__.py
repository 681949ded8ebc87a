"""Each view as blocks."""
