"""Checks that every answer gets, whatever the training goal."""
