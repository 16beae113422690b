# What results/published/next holds of base.yaml so far, besides base_seeds.yaml's two seeds.
# It goes on top of base.yaml:
#     snakemake --cores all publish --configfile studies/base.yaml studies/next.yaml
study: next
tasks: [twitter, ag_news, dbpedia, nict_jle, cifar100, cifar100_quantised]
