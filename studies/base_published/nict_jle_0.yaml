# NICT JLE, as it is in results/published/base. It goes on top of base.yaml:
#     snakemake --cores all publish --configfile studies/base.yaml studies/base_published/nict_jle_0.yaml
tasks: [nict_jle]

task_settings:
  nict_jle:
    victim: {rank: null}
    sample: {train: 300, tuning: 40}
    attack_settings:
      universal_concatenation: {budgets: [3], after: text}
      embedding_pgd: {calibration_inputs: 8}
    attack_samples: {embedding_pgd: {train: 16, test: 32}}
