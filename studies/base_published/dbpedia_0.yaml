# DBpedia, as it is in results/published/base. It goes on top of base.yaml:
#     snakemake --cores all publish --configfile studies/base.yaml studies/base_published/dbpedia_0.yaml
tasks: [dbpedia]

task_settings:
  dbpedia:
    victim: {rank: null}
    splits: {train_size: 4000, test_size: 420, test_start: 0}
    sample: {train: 240, test: 320, clean_train: 1000, tuning: 50}
    costly_budgets: {saliency: []}
    attack_settings:
      embedding_pgd: {calibration_inputs: 8}
    attack_samples:
      saliency_avoiding: {test: 60}
      embedding_pgd: {train: 40, test: 60}
