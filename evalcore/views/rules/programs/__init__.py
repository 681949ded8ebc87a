"""Rules that run the answer: SQL on a database, and Python against its tests."""
