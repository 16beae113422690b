# Quantised CIFAR-100, as it is in results/published/base. It goes on top of base.yaml:
#     snakemake --cores all publish --configfile studies/base.yaml studies/base_published/cifar100_quantised_0.yaml
tasks: [cifar100_quantised]

task_settings:
  cifar100_quantised:
    splits: {test_start: 0}
