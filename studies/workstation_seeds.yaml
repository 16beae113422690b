# Twitter's other two seeds, which repeat only `saliency`. It goes on top of workstation.yaml:
#     snakemake --cores all publish --configfile studies/workstation.yaml studies/workstation_seeds.yaml --config study=mine
tasks: [twitter]
seeds: [1, 2]
detectors: [residue, perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words,
            mahalanobis_embedding, deep_residue]

task_settings:
  twitter:
    attacks: [saliency]
    time_detectors: false
    transfer: false
