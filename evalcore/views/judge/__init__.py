"""The Judge view: another model reads each answer and says how good it is."""
