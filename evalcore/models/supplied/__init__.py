"""Functions and loaded models that Python code hands over."""
