"""Documents as passages: searching them, writing questions from them, and checking what was retrieved."""
