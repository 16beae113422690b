# What results/published/next holds of base.yaml so far. It goes on top of that file:
#     snakemake --cores all publish --configfile studies/base.yaml studies/next.yaml
study: next
tasks: [twitter]
