# The paper's own sizes, models and settings. It needs a GPU cluster, and has never been run.
# The models, budgets and training settings are those in config.yaml. Each task's `splits` are
# the full sizes of its dataset, which say how many blocks there are.
study: paper
search: exact
refits: 20
# Twice the longest job of each kind: see docs/performance.md.
cluster: {cpu: {minutes: 500}, gpu: {minutes: 500}}
# With L-Bus, put l_bus in place of nict_jle.
tasks: [imdb, twitter, ag_news, dbpedia, nict_jle, cifar100, cifar100_quantised]

detectors: &all
  [residue, residue_converged, perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words,
   mahalanobis_embedding, deep_residue, second_look, rde, gradmask, wdr, residue_mixed, bag_of_words_mixed, wdr_mixed]
detector_settings:
  uncertainty: {source: ensemble, members: 5}

task_settings:
  imdb:
    splits: {train_size: 25000, test_size: 25000, dev_limit: 0}
    sample: {tuning: 5000, block: 2500}
    attack_samples: {textfooler: &slow {block: 1250}, bae: *slow, bae_insert: *slow}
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
    splits: {train_size: 16000, test_size: 2000, dev_limit: 0}
    sample: {tuning: 5000, block: 4000}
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
    splits: {train_size: 120000, test_size: 7600, dev_limit: 0}
    sample: {tuning: 5000, block: 10000}
    detectors: *usual
    attack_detectors: {saliency: *all}
    time_detectors: true
    attacks:
      [saliency, saliency_avoiding, saliency_adaptive, random_synonyms, embedding_pgd,
       embedding_pgd_matched, embedding_pgd_sign]

  dbpedia:
    splits: {train_size: 560000, test_size: 70000, dev_limit: 0}
    sample: {tuning: 5000, block: 20000}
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
      universal_concatenation: {shortlist: null, texts: null, after: sentences}

  l_bus:
    splits: {dev_limit: 0}
    detectors: *usual
    attacks:
      - universal_concatenation
      - universal_concatenation_avoiding
      - embedding_pgd
      - embedding_pgd_sign
    attack_settings:
      universal_concatenation: {shortlist: null, texts: null, after: sentences}

  cifar100:
    splits: {train_size: 50000, test_size: 10000, dev_limit: 0}
    detectors: *usual
    sample: {tuning: 5000, block: 10000}
    attacks: [pixel_pgd, pixel_pgd_matched, pixel_pgd_sign]

  cifar100_quantised:
    splits: {train_size: 50000, test_size: 10000, dev_limit: 0}
    detectors: *usual
    sample: {tuning: 5000, block: 25000}
