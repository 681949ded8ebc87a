"""One course: who is in it, what is set, what comes in, and how the class votes."""
