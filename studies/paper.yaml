# The paper's own sizes, models and settings. It needs a GPU cluster, and has never been run.
# The models, budgets and training settings are those in config.yaml.
study: paper
search: exact
refits: 20
# With L-Bus, put l_bus in place of nict_jle.
tasks: [imdb, twitter, ag_news, dbpedia, nict_jle, cifar100, cifar100_quantised]

detectors: &all
  [residue, residue_converged, perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words,
   mahalanobis_embedding, deep_residue, second_look, rde, gradmask, wdr, residue_mixed, bag_of_words_mixed, wdr_mixed]
detector_settings:
  uncertainty: {source: ensemble, members: 5}

task_settings:
  imdb:
    splits: {dev_limit: 0}
    sample: {tuning: 5000, shards: 32}
    detectors: &usual
      [residue_converged, perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words,
       mahalanobis_embedding]
    attack_detectors: {saliency: *all}
    time_detectors: true
    attacks:
      - saliency
      - saliency_avoiding
      - saliency_adaptive
      - random_synonyms
      - concatenation
      - universal_concatenation
      - textfooler
      - bae
      - bae_insert
      - embedding_pgd
      - embedding_pgd_matched
      - embedding_pgd_sign
    attack_settings:
      concatenation: {shortlist: null}
      universal_concatenation: {shortlist: null, texts: 1000}
      textfooler: {unchanged: true}
      bae: {unchanged: true}
      bae_insert: {unchanged: true}

  twitter:
    splits: {dev_limit: 0}
    sample: {tuning: 5000, shards: 8}
    detectors: *usual
    attack_detectors: {saliency: *all}
    time_detectors: true
    attacks:
      - saliency
      - saliency_avoiding
      - saliency_adaptive
      - saliency_constrained
      - pwws
      - pwws_confident
      - random_synonyms
      - concatenation
      - universal_concatenation
      - textfooler
      - bae
      - bae_insert
      - embedding_pgd
      - embedding_pgd_matched
      - embedding_pgd_sign
    attack_settings:
      concatenation: {shortlist: null}
      universal_concatenation: {shortlist: null, texts: 1000}
      textfooler: {unchanged: true}
      bae: {unchanged: true}
      bae_insert: {unchanged: true}

  ag_news:
    splits: {dev_limit: 0}
    sample: {tuning: 5000, shards: 16}
    detectors: *usual
    attack_detectors: {saliency: *all}
    time_detectors: true
    attacks:
      [saliency, saliency_avoiding, saliency_adaptive, random_synonyms, embedding_pgd,
       embedding_pgd_matched, embedding_pgd_sign]

  dbpedia:
    splits: {dev_limit: 0}
    sample: {tuning: 5000, shards: 64}
    detectors: *usual
    attack_detectors: {saliency: *all}
    time_detectors: true
    attacks:
      [saliency, saliency_avoiding, saliency_adaptive, random_synonyms, embedding_pgd,
       embedding_pgd_matched, embedding_pgd_sign]

  nict_jle:
    splits: {dev_limit: 0}
    detectors: *usual
    attacks:
      - universal_concatenation
      - universal_concatenation_avoiding
      - embedding_pgd
      - embedding_pgd_sign
    attack_settings:
      universal_concatenation: {shortlist: null, texts: null}

  l_bus:
    splits: {dev_limit: 0}
    detectors: *usual
    attacks:
      - universal_concatenation
      - universal_concatenation_avoiding
      - embedding_pgd
      - embedding_pgd_sign
    attack_settings:
      universal_concatenation: {shortlist: null, texts: null}

  cifar100:
    splits: {dev_limit: 0}
    detectors: *usual
    sample: {tuning: 5000, shards: 8}
    attacks: [pixel_pgd, pixel_pgd_matched, pixel_pgd_sign]

  cifar100_quantised:
    splits: {dev_limit: 0}
    detectors: *usual
    sample: {tuning: 5000, shards: 2}
