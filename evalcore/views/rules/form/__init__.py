"""Rules on how an answer is put."""
