"""Every detector, by its public name."""

from residue.core.registry import Registry

DETECTORS = Registry(
    "detector",
    "residue.detectors.base:Detector",
    {
        "residue": "residue.detectors.residue:Residue",
        "residue_converged": "residue.detectors.residue_converged:ResidueConverged",
        "perplexity": "residue.detectors.perplexity:Perplexity",
        "fgws": "residue.detectors.fgws:FGWS",
        "mahalanobis": "residue.detectors.mahalanobis:Mahalanobis",
        "uncertainty": "residue.detectors.uncertainty:Uncertainty",
        "max_softmax": "residue.detectors.max_softmax:MaxSoftmax",
        "bag_of_words": "residue.detectors.bag_of_words:BagOfWords",
        "mahalanobis_embedding": "residue.detectors.mahalanobis:MahalanobisEmbedding",
        "rde": "residue.detectors.rde:RDE",
        "gradmask": "residue.detectors.gradmask:GradMask",
        "wdr": "residue.detectors.wdr:WDR",
        "deep_residue": "residue.detectors.deep_residue:DeepResidue",
        "second_look": "residue.detectors.second_look.detector:SecondLook",
    },
)
