"""Every detector, by its public name."""

from residue.registry import Registry

DETECTORS = Registry(
    "detector",
    {
        "residue": "residue.detectors.residue:Residue",
        "max_softmax": "residue.detectors.max_softmax:MaxSoftmax",
        "bag_of_words": "residue.detectors.bag_of_words:BagOfWords",
    },
)
