"""The parts of the overview and of a report."""
