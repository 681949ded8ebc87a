"""The arithmetic of a loaded model: batches, likelihoods and generation."""
