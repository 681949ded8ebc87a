"""The Loss view: how well each system predicts the held-out answers."""
