"""PEFT adapters: finding them, and putting them on a model."""
