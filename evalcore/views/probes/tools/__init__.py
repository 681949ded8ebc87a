"""The tool-use probe: whether a system can still act as an agent."""
