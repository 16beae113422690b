"""From a pretrained model to a victim."""
