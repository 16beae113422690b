"""Datasets, WordNet and users' files."""
