"""The Python front door. `evalcore.__all__` lists what is public."""
