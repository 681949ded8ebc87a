"""Blocks and runs as files."""
