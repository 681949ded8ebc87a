"""From a spec to a stored run."""
