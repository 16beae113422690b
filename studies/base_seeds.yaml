# Twitter's other two seeds, which repeat only `saliency`. It goes on top of base.yaml:
#     snakemake --cores all publish --configfile studies/base.yaml studies/base_seeds.yaml
tasks: [twitter]
seeds: [1, 2]

task_settings:
  twitter:
    attacks: [saliency]
    attack_detectors:
      saliency: [residue_converged, perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words]
    time_detectors: false
    measure_validity: false
    transfer: false
detectors:
  [residue, residue_converged, perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words]
