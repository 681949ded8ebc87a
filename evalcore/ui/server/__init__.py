"""What every request passes through, and the plain HTML routes."""
