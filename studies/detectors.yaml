# The leaderboard: every detector on Twitter, and the cheaper ones on three more tasks. The victims
# are those of `workstation`.
study: detectors
tasks: [twitter, ag_news, dbpedia, imdb]

detectors: &all
  - deep_residue
  - residue
  - residue_mixed
  - bag_of_words
  - bag_of_words_mixed
  - wdr
  - wdr_mixed
  - rde
  - gradmask
  - perplexity
  - fgws
  - uncertainty
  - mahalanobis
  - mahalanobis_embedding
  - max_softmax
detector_settings:
  perplexity: {model: distilbert/distilgpt2}

task_settings:
  twitter:
    victim: &minilm
      model: sentence-transformers/all-MiniLM-L6-v2
      max_tokens: 256
    splits: {test_size: 1000}
    training: {learning_rate: 2.0e-4, batch_size: 32, epochs: 2, schedule: linear}
    sample: {train: 1500, test: 600, clean_train: 4000, tuning: 500}
    attacks: [saliency, saliency_adaptive, random_synonyms, textfooler, bae]
    attack_samples:
      textfooler: {train: 300, test: 300}
      bae: {train: 150, test: 150}
    detectors: *all
    attack_detectors:
      random_synonyms: [residue]
    costly_budgets: {saliency: []}
    mix: {texts: 1500}
    adaptive: {texts: 100}
    time_detectors: true
    transfer: false

  ag_news:
    victim: *minilm
    splits: {train_size: 16000, test_size: 150}
    training: {learning_rate: 1.0e-4, batch_size: 16, epochs: 1, schedule: linear, dropout: false}
    sample: {train: 300, test: 150, clean_train: 2000, tuning: 100}
    detectors: &cheaper
      - deep_residue
      - residue_mixed
      - bag_of_words
      - bag_of_words_mixed
      - rde
      - perplexity
      - fgws
      - mahalanobis
      - mahalanobis_embedding
      - max_softmax
    transfer: false

  dbpedia:
    victim: *minilm
    splits: {train_size: 14000, test_size: 150}
    training: {learning_rate: 1.5e-4, batch_size: 16, epochs: 1, schedule: linear, dropout: false}
    sample: {train: 300, test: 150, clean_train: 2000, tuning: 100}
    detectors: *cheaper
    transfer: false

  imdb:
    victim: *minilm
    splits: {train_size: 10000, test_size: 60}
    training: {learning_rate: 7.0e-5, batch_size: 8, epochs: 1, schedule: linear, dropout: false}
    sample: {train: 120, test: 60, clean_train: 600, tuning: 30}
    detectors: *cheaper
    transfer: false
