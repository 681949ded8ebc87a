"""Who is in the course, and what each may do."""
