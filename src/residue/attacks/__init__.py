"""Attacks propose edits. `registry` lists them, and `runner` holds them to their budget."""
