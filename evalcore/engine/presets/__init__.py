"""Specs that the product makes itself."""
