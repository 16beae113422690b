"""Victims that read texts, and the other models that a search on texts consults."""
