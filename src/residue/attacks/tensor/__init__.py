"""Attacks that change embeddings or pixels."""
