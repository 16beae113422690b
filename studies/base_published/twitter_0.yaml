# Twitter's seed 0, as it is in results/published/base. It goes on top of base.yaml:
#     snakemake --cores all publish --configfile studies/base.yaml studies/base_published/twitter_0.yaml
tasks: [twitter]
detectors: &published
  [residue, residue_converged, perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words,
   mahalanobis_embedding]

task_settings:
  twitter:
    splits: {test_start: 0}
    victim: {rank: null}
    sample: {test: 690}
    costly_budgets: {saliency: [3], random_synonyms: []}
    adaptive: {texts: 100}
    attack_settings:
      embedding_pgd: {calibration_inputs: 16}
      random_synonyms: {budgets: [1, 2, 3, 4, 5, 6]}
    attack_samples:
      pwws_confident: &some {train: 250}
      concatenation: *some
      textfooler: *some
      bae: {train: 200}
      saliency_constrained: {train: 600, test: 500}
    attacks: [saliency, saliency_avoiding, saliency_adaptive, embedding_pgd, embedding_pgd_matched]
    attack_detectors: {saliency: *published}
    time_detectors: false
    measure_validity: false
