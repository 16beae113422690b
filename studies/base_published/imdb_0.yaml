# IMDB, as it is in results/published/base. It goes on top of base.yaml:
#     snakemake --cores all publish --configfile studies/base.yaml studies/base_published/imdb_0.yaml
tasks: [imdb]

task_settings:
  imdb:
    victim: {rank: null}
    splits: {train_size: 5000, test_size: 400, test_start: 0}
    sample: {train: 180, test: 400, clean_train: 500, tuning: 30}
    costly_budgets: {saliency: []}
    attack_settings:
      saliency: {budgets: [5, 25]}
      embedding_pgd: {calibration_inputs: 4}
    attack_samples:
      saliency_avoiding: {test: 40}
      concatenation: {train: 50, test: 50}
      textfooler: {train: 20, test: 20}
      bae: {train: 20, test: 24}
      embedding_pgd: {train: 24, test: 24}
