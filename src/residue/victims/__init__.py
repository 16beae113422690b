"""The models under attack: how they are loaded, trained and run."""
