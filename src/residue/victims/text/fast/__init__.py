"""Quicker ways to run a model of the BERT family during a search."""
