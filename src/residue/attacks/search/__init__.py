"""Attacks that edit a text. `runner` batches their searches, and holds them to their budget."""
