"""Attacks propose edits. `registry` lists them, and `records` holds them to their budget."""
