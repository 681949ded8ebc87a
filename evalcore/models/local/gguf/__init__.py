"""GGUF files, as llama.cpp and Ollama hold a model."""
