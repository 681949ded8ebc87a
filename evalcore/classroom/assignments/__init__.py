"""What the instructor sets, and what a student may see of it."""
