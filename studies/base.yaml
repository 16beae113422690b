# Every cell of the paper on victims of its size: BERT-base, and a full VGG-16 from ImageNet's weights.
# The samples are fixed in advance, by the rule in docs/results.md. It has run only as far as
# next.yaml says. The files in base_published/ go on top of it, and give the published study base.
study: base
tasks: [twitter, imdb, ag_news, dbpedia, nict_jle, cifar100, cifar100_quantised]
refits: 20

detectors: &all  # Not wdr, whose pass for each word would take nearly 3 core-hours.
  [residue, residue_converged, perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words,
   fgws_untuned, mahalanobis_embedding, deep_residue, second_look, rde, gradmask, residue_mixed,
   bag_of_words_mixed]
detector_settings:
  perplexity: {model: distilbert/distilgpt2}
  uncertainty: {members: 5}
  second_look: {extra_cost: 7}  # Every tweet gets a second look, which did best on dev.
validity: {pairs: 150}

task_settings:
  twitter:
    victim: &bert {model: google-bert/bert-base-uncased, max_tokens: 256, rank: 32}
    splits: {test_start: 1000}
    training: {learning_rate: 8.0e-5, batch_size: 32, epochs: 1, schedule: linear}
    sample: {train: 1000, test: 700, clean_train: 2000, tuning: 150}
    search_exactly: [saliency]
    detectors: &baselines [perplexity, fgws, mahalanobis, uncertainty]
    attack_detectors:
      saliency: *all
      saliency_pieces: [perplexity, fgws_untuned, mahalanobis, uncertainty]
      random_synonyms: &controls
        [residue_converged, perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words]
      saliency_constrained: &cheap [residue_converged, max_softmax, bag_of_words]
      pwws_confident: *cheap
      embedding_pgd: [mahalanobis, uncertainty]
    costly_budgets: {saliency: [1, 3], random_synonyms: [3]}
    matching_inputs: 64
    mix: {texts: 400}
    adaptive: {detectors: [residue], texts: 200}
    time_detectors: true
    measure_validity: true
    attacks:
      - saliency
      - saliency_avoiding
      - saliency_adaptive
      - saliency_constrained
      - saliency_pieces
      - pwws_confident
      - random_synonyms
      - concatenation
      - textfooler
      - bae
      - embedding_pgd
      - embedding_pgd_matched
    attack_settings:
      saliency: {budgets: [1, 2, 3, 6]}
      saliency_constrained: {budgets: [6]}
      saliency_pieces: {budgets: [6]}
      random_synonyms: {budgets: [1, 2, 3, 6]}
      pwws_confident: {budgets: [6]}
      concatenation: {budgets: [3]}
      embedding_pgd: {budgets: [0.1, 0.3], calibration_inputs: 32}
    attack_samples:
      saliency_avoiding: {test: 200}
      pwws_confident: &some {train: 330, test: 330}
      saliency_pieces: {train: 150}  # The ladder fits its probe on the test pairs.
      concatenation: *some
      textfooler: *some
      bae: {train: 250, test: 250}
      embedding_pgd: {train: 400, test: 370}
      embedding_pgd_matched: {test: 280}
      saliency_constrained: {train: 650, test: 650}

  imdb:
    victim: *bert
    splits: {train_size: 7000, test_size: 460, test_start: 2000}
    training: {learning_rate: 4.0e-5, batch_size: 8, epochs: 1, schedule: linear, dropout: false}
    sample: {train: 460, test: 460, clean_train: 2000, tuning: 60}
    detectors: *baselines
    costly_budgets: &small {saliency: [5]}
    attack_detectors: &lists
      saliency: *controls
      embedding_pgd: [mahalanobis]
    attacks: [saliency, saliency_avoiding, concatenation, textfooler, bae, embedding_pgd]
    attack_settings:
      saliency: {budgets: [1, 5, 10, 25]}
      concatenation: {budgets: [3]}
      embedding_pgd: &pgd {budgets: [0.1], calibration_inputs: 32}
    attack_samples:
      saliency_avoiding: {test: 180}
      concatenation: {train: 460, test: 460}
      textfooler: {train: 290, test: 290, block: 50}  # Such a block takes half an hour.
      bae: {train: 300, test: 300, block: 50}
      embedding_pgd: &few {train: 200, test: 200}

  ag_news:
    victim: *bert
    splits: {train_size: 13000, test_size: 1110, test_start: 2000}
    training: &short {learning_rate: 5.0e-5, batch_size: 16, epochs: 1, schedule: linear, dropout: false}
    sample: {train: 1110, test: 1110, clean_train: 2000, tuning: 120}
    detectors: *baselines
    costly_budgets: *small
    attack_detectors: *lists
    transfer: false
    matching_inputs: 64
    measure_validity: true
    attacks: [saliency, saliency_avoiding, embedding_pgd, embedding_pgd_matched]
    attack_settings:
      saliency: {budgets: [1, 5, 10, 40]}
      embedding_pgd: *pgd
    attack_samples: &smaller {saliency_avoiding: {test: 180}, embedding_pgd: *few}

  dbpedia:
    victim: *bert
    splits: {train_size: 6000, test_size: 1110, test_start: 2000}
    training: *short
    sample: {train: 1110, test: 1110, clean_train: 2000, tuning: 120}
    detectors: *baselines
    costly_budgets: *small
    attack_detectors: *lists
    transfer: false
    attacks: [saliency, saliency_avoiding, embedding_pgd]
    attack_settings:
      saliency: {budgets: [1, 5, 10, 25]}
      embedding_pgd: *pgd
    attack_samples: *smaller

  nict_jle:
    victim: *bert
    training: {learning_rate: 3.0e-5, batch_size: 8, epochs: 3, schedule: linear, dropout: false}
    sample: {train: 400, tuning: 60}
    detectors: [residue_converged, perplexity, fgws, uncertainty, bag_of_words]
    attack_detectors: {embedding_pgd: [residue]}
    transfer: false
    attacks: [universal_concatenation, universal_concatenation_avoiding, embedding_pgd]
    attack_settings:
      universal_concatenation: {texts: 32, after: sentences}
      embedding_pgd: *pgd
    attack_samples: {embedding_pgd: *few}

  cifar100: &vgg
    splits: {test_size: 2000, test_start: 3000}
    training: {learning_rate: 1.0e-4, batch_size: 128, epochs: 3, schedule: linear}
    sample: {train: 600, test: 500, clean_train: 5000, tuning: 200}
    detectors: [mahalanobis, uncertainty]
    transfer: false
    attacks: [pixel_pgd, pixel_pgd_matched]
    attack_settings:
      pixel_pgd: {budgets: [12, 48]}

  cifar100_quantised:
    <<: *vgg
    attacks: [pixel_substitution]
    attack_settings: {}
