# Every task, and the paper's attacks and detectors, on samples too small to conclude from.
# It shows that a machine and its data can run them, before hours are spent. It scores dev, never test.
study: trial
tasks: [imdb, twitter, ag_news, dbpedia, nict_jle, cifar100, cifar100_quantised]
score_on: dev
resamples: 200
window: {step: 20}

detectors:
  [residue, perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words, mahalanobis_embedding]
detector_settings:
  perplexity: {model: distilbert/distilgpt2}
  uncertainty: {members: 4}

task_settings:
  imdb:
    victim: &minilm
      model: sentence-transformers/all-MiniLM-L6-v2
      max_tokens: 80
    splits: &splits {train_size: 1000, test_size: 100, dev_limit: 40}
    training: &training {learning_rate: 2.0e-4, batch_size: 16, epochs: 1, schedule: linear}
    sample: &sample {train: 40, test: 30, clean_train: 200, tuning: 20}
    attacks:
      - saliency
      - saliency_avoiding
      - concatenation
      - textfooler
      - bae
      - embedding_pgd
    attack_settings: &quick
      embedding_pgd: {calibration_inputs: 8}
    attack_samples:
      concatenation: {train: 20, test: 20}
      textfooler: {train: 12, test: 12}
      bae: {train: 6, test: 6}
      embedding_pgd: &few {train: 20, test: 20}
    skip_costly: [textfooler, bae, embedding_pgd]

  twitter:
    victim: *minilm
    splits: {train_size: 5000, test_size: 100, dev_limit: 100}
    training: {learning_rate: 3.0e-4, batch_size: 32, epochs: 1, schedule: linear}
    sample: {train: 120, test: 80, clean_train: 500, tuning: 50}
    attacks:
      - saliency
      - saliency_avoiding
      - pwws
      - random_synonyms
      - concatenation
      - universal_concatenation
      - textfooler
      - bae
      - bae_insert
      - embedding_pgd
      - embedding_pgd_sign
    attack_settings:
      universal_concatenation: {texts: 30}
      embedding_pgd: {budgets: [0.01, 0.1, 0.3], calibration_inputs: 16}
      embedding_pgd_sign: {budgets: [0.01, 0.1, 0.3]}
    attack_samples:
      textfooler: {train: 30, test: 30}
      bae: {train: 15, test: 15}
      bae_insert: {train: 8, test: 8}
      embedding_pgd: {train: 40, test: 40}
      embedding_pgd_sign: {train: 40, test: 40}
    skip_costly: [pwws, random_synonyms, universal_concatenation, bae_insert, embedding_pgd_sign]

  ag_news:
    victim: *minilm
    splits: *splits
    training: *training
    sample: *sample
    attacks: [saliency, saliency_avoiding, embedding_pgd]
    attack_settings: *quick
    attack_samples: {embedding_pgd: *few}
    skip_costly: [embedding_pgd]

  dbpedia:
    victim: *minilm
    splits: *splits
    training: *training
    sample: *sample
    attacks: [saliency, saliency_avoiding, embedding_pgd]
    attack_settings: *quick
    attack_samples: {embedding_pgd: *few}
    skip_costly: [embedding_pgd]

  nict_jle:
    victim: *minilm
    splits: *splits
    training: *training
    sample: {train: 100, clean_train: 200, tuning: 20}
    attacks:
      - universal_concatenation
      - universal_concatenation_avoiding
      - embedding_pgd
    attack_settings:
      universal_concatenation: {texts: 16, shortlist: 25}
      embedding_pgd: {calibration_inputs: 8}
    attack_samples: {embedding_pgd: *few}
    skip_costly: [embedding_pgd]

  cifar100: &narrow
    vgg: {width: 0.125, weights: null}
    splits: {train_size: 6000, test_size: 100, dev_limit: 300}
    training: {learning_rate: 2.0e-3, batch_size: 64, epochs: 4, schedule: linear}
    sample: {train: 300, test: 300, clean_train: 1000, tuning: 150}
    attack_settings:
      pixel_pgd: {budgets: [1, 4, 12, 48], calibration_inputs: 32}
      pixel_pgd_sign: {budgets: [1, 4, 12, 48]}
    skip_costly: [pixel_pgd_sign]

  cifar100_quantised: *narrow
