"""Blind rating by the class."""
