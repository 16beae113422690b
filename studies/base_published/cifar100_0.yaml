# Plain CIFAR-100, as it is in results/published/base. It goes on top of base.yaml:
#     snakemake --cores all publish --configfile studies/base.yaml studies/base_published/cifar100_0.yaml
tasks: [cifar100]

task_settings:
  cifar100:
    splits: {test_start: 0}
    attacks: [pixel_pgd]
