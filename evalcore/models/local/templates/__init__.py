"""Prompt templates that a tokenizer is not left to render."""
