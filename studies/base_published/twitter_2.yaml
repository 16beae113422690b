# Twitter's seed 2, as it is in results/published/base. It goes on top of base.yaml:
#     snakemake --cores all publish --configfile studies/base.yaml studies/base_published/twitter_2.yaml
tasks: [twitter]
seeds: [2]

task_settings:
  twitter:
    attacks: [saliency, random_synonyms]
    attack_detectors: {random_synonyms: [residue]}
    measure_validity: false
