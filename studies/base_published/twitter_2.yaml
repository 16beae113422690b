# Twitter's seed 2, as it is in results/published/base. It goes on top of base.yaml:
#     snakemake --cores all publish --configfile studies/base.yaml studies/base_published/twitter_2.yaml
tasks: [twitter]
seeds: [2]

task_settings:
  twitter:
    splits: {test_start: 0}
    victim: {rank: null}
    sample: {test: 690}
    adaptive: {texts: 100}
    attack_settings:
      embedding_pgd: {calibration_inputs: 16}
    attack_samples:
      pwws_confident: &some {train: 250}
      concatenation: *some
      textfooler: *some
      bae: {train: 200}
      saliency_constrained: {train: 600, test: 500}
    attacks: [saliency, random_synonyms]
    attack_detectors: {random_synonyms: [residue]}
    measure_validity: false
