# What results/published/next holds of base.yaml so far. It goes on top of that file:
#     snakemake --cores all publish --configfile studies/base.yaml studies/next.yaml
study: next
tasks: [twitter]
detectors:
  [residue, residue_converged, perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words,
   fgws_untuned, mahalanobis_embedding]

task_settings:
  twitter:
    attacks: [saliency, saliency_avoiding, saliency_pieces, random_synonyms, embedding_pgd]
    attack_detectors: {embedding_pgd: [mahalanobis]}
    time_detectors: false
    measure_validity: false
