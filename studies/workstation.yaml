# Every task and every cell of the paper, with MiniLM, a narrow VGG-16 and sampled attacks.
# On the text classifiers, test samples are sized so that `saliency` succeeds on 500 texts or more.
study: workstation
tasks: [imdb, twitter, ag_news, dbpedia, nict_jle, cifar100, cifar100_quantised]

detectors: &all
  [residue, perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words, mahalanobis_embedding,
   deep_residue, rde, gradmask, wdr, residue_mixed, bag_of_words_mixed, wdr_mixed]
detector_settings:
  perplexity: {model: distilbert/distilgpt2}

task_settings:
  imdb:
    victim: &minilm
      model: sentence-transformers/all-MiniLM-L6-v2
      max_tokens: 256
    splits: {train_size: 10000, test_size: 800}
    training: {learning_rate: 7.0e-5, batch_size: 8, epochs: 1, schedule: linear, dropout: false}
    sample: {train: 600, test: 800, clean_train: 3000, tuning: 120}
    detectors: &baselines [perplexity, fgws, mahalanobis, uncertainty]
    attack_detectors: &controls
      saliency: [perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words,
                 mahalanobis_embedding, deep_residue]
      embedding_pgd: [mahalanobis]
    transfer: false
    mix: {texts: 120}
    attacks:
      - saliency
      - saliency_avoiding
      - concatenation
      - textfooler
      - bae
      - embedding_pgd
    # Claim 3 needs budgets on both sides of a fooling rate. The paper's one budget keeps its cells.
    attack_settings: &strengths
      embedding_pgd: {budgets: [0.03, 0.1, 0.3]}
    costly_budgets: &papers {embedding_pgd: [0.1]}
    attack_samples:
      # A fooling rate counts the texts that the victim gets right: 360 leave about 300.
      saliency_avoiding: &avoiding {test: 360}
      # These three take 6 to 17 seconds a review.
      concatenation: {train: 80, test: 150}
      textfooler: {train: 50, test: 150}
      bae: {train: 26, test: 64}
      embedding_pgd: {train: 200, test: 360}

  twitter:
    victim: *minilm
    training: {learning_rate: 2.0e-4, batch_size: 32, epochs: 2, schedule: linear}
    sample: {train: 1500, test: 700, clean_train: 4000, tuning: 300}
    detectors: *baselines
    attack_detectors: {saliency: *all}
    mix: {texts: 1000}
    time_detectors: true
    attacks:
      - saliency
      - saliency_avoiding
      - saliency_adaptive
      - pwws
      - random_synonyms
      - concatenation
      - universal_concatenation
      - textfooler
      - bae
      - embedding_pgd
      - embedding_pgd_sign
    attack_settings:
      embedding_pgd: {budgets: [0.03, 0.1, 0.3]}
      embedding_pgd_sign: {budgets: [0.01, 0.03, 0.1, 0.3]}
    attack_samples:
      saliency_avoiding: *avoiding
      pwws: &some {train: 500, test: 340}
      random_synonyms: {train: 1000}
      concatenation: *some
      universal_concatenation: {train: 500}
      textfooler: *some
      bae: {train: 300, test: 340}
      embedding_pgd: *some
      embedding_pgd_sign: *some

  ag_news:
    victim: *minilm
    splits: {train_size: 16000, test_size: 1050}
    training: {learning_rate: 1.0e-4, batch_size: 16, epochs: 1, schedule: linear, dropout: false}
    sample: {train: 1000, test: 1050, clean_train: 4000, tuning: 400}
    detectors: *baselines
    attack_detectors: *controls
    transfer: false
    mix: {texts: 800}
    attacks: [saliency, saliency_avoiding, embedding_pgd]
    attack_settings: *strengths
    costly_budgets: *papers
    attack_samples: {saliency_avoiding: *avoiding, embedding_pgd: &few {train: 300, test: 360}}

  dbpedia:
    victim: *minilm
    splits: {train_size: 14000, test_size: 850}
    training: {learning_rate: 1.5e-4, batch_size: 16, epochs: 1, schedule: linear, dropout: false}
    sample: {train: 900, test: 850, clean_train: 4000, tuning: 400}
    detectors: *baselines
    attack_detectors: *controls
    transfer: false
    mix: {texts: 800}
    attacks: [saliency, saliency_avoiding, embedding_pgd]
    attack_settings: *strengths
    costly_budgets: *papers
    attack_samples: {saliency_avoiding: *avoiding, embedding_pgd: *few}

  nict_jle:
    victim: *minilm
    training: {learning_rate: 7.0e-5, batch_size: 8, epochs: 3, schedule: linear, dropout: false}
    sample: {tuning: 200}
    detectors: [perplexity, fgws, uncertainty, bag_of_words]
    attack_detectors: {embedding_pgd: [residue]}
    transfer: false
    attacks: [universal_concatenation, universal_concatenation_avoiding, embedding_pgd]
    attack_settings:
      universal_concatenation: {texts: 32}
      embedding_pgd: {calibration_inputs: 32}
    attack_samples: {embedding_pgd: {train: 200}}

  cifar100: &narrow
    vgg: {width: 0.25, weights: null}
    splits: {test_size: 3000}
    training: {learning_rate: 3.0e-3, batch_size: 128, epochs: 15, schedule: linear, weight_decay: 0.1}
    sample: {train: 1500, test: 1000, clean_train: 10000, tuning: 400}
    detectors: *baselines

  cifar100_quantised: *narrow
