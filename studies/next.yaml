# What results/published/next holds of base.yaml so far, besides base_seeds.yaml's two seeds.
# It goes on top of base.yaml:
#     snakemake --cores all publish --configfile studies/base.yaml studies/next.yaml --config study=rebuilt
study: next

task_settings:
  imdb:
    attacks: [saliency, saliency_avoiding, concatenation, bae, embedding_pgd]
    attack_samples:
      bae: {train: 100}
    attack_detectors:
      bae: [perplexity, mahalanobis, uncertainty]
