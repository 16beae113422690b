"""From a folder or a name on the hub to a model of transformers."""
