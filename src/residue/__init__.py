"""Attack text classifiers, and detect the residue that attacks leave in their embeddings."""

__version__ = "0.1.0"
