from job import running
from torchvision.models import VGG16_Weights

from residue.core.atomic import atomic
from residue.core.fetching import fetch

with running(snakemake) as job:
    url = VGG16_Weights.IMAGENET1K_V1.url
    # Its name ends in the start of its SHA-256.
    checksum = url.removesuffix(".pth").rpartition("-")[2]
    weights = fetch(url, "set vgg.weights to a copy of that file", checksum)
    with atomic(job.output["weights"]) as temporary:
        temporary.write_bytes(weights)
