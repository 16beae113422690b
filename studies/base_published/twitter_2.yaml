# Twitter's seed 2, as it is in results/published/base. It goes on top of base.yaml:
#     snakemake --cores all publish --configfile studies/base.yaml studies/base_published/twitter_2.yaml
tasks: [twitter]
seeds: [2]
detectors: &published
  [residue, residue_converged, perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words,
   mahalanobis_embedding, deep_residue, second_look, rde, gradmask, wdr, residue_mixed,
   bag_of_words_mixed]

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
      random_synonyms: {train: 400, test: 330}
      pwws_confident: &some {train: 250}
      concatenation: *some
      textfooler: *some
      bae: {train: 200}
      saliency_constrained: {train: 600, test: 500}
    attacks: [saliency, random_synonyms]
    attack_detectors: {saliency: *published, random_synonyms: [residue]}
    measure_validity: false
