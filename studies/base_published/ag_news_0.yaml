# AG News, as it is in results/published/base. It goes on top of base.yaml:
#     snakemake --cores all publish --configfile studies/base.yaml studies/base_published/ag_news_0.yaml
tasks: [ag_news]

task_settings:
  ag_news:
    victim: {rank: null}
    splits: {test_size: 1000, test_start: 0}
    sample: {train: 280, test: 300, tuning: 60}
    attacks: [saliency, saliency_avoiding, saliency_constrained, embedding_pgd]
    attack_detectors: {saliency_constrained: [residue_converged, max_softmax, bag_of_words]}
    costly_budgets: {saliency: []}
    attack_settings:
      embedding_pgd: {calibration_inputs: 16}
      saliency_constrained: {budgets: [40]}
    attack_samples:
      embedding_pgd: {train: 120}
      saliency_avoiding: {test: 60}
      saliency_constrained: {train: 200, test: 250}
