"""The release number, here so that a checkout knows it without being installed."""

VERSION = "0.1.0"
