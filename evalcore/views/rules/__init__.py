"""The Rules view: checks in code of whether answers reached the training goal."""
