# AG News, as it is in results/published/base. It goes on top of base.yaml:
#     snakemake --cores all publish --configfile studies/base.yaml studies/base_published/ag_news_0.yaml
tasks: [ag_news]

task_settings:
  ag_news:
    sample: {train: 280, test: 300, tuning: 60}
    attacks: [saliency, saliency_avoiding, saliency_constrained, embedding_pgd]
    attack_samples:
      saliency_avoiding: {test: 60}
      saliency_constrained: {train: 200, test: 250}
