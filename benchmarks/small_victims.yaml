# The victims of parity.py, which must also run the exact search on hundreds of texts.
study: bench-small
tasks: [twitter, ag_news, imdb]
task_settings:
  twitter:
    victim: {model: sentence-transformers/all-MiniLM-L6-v2}
    splits: {train_size: 6000, test_size: 100, dev_limit: 600}
    training: {learning_rate: 2.0e-4, batch_size: 16, epochs: 2, schedule: linear}
  ag_news:
    victim: {model: sentence-transformers/all-MiniLM-L6-v2}
    splits: {train_size: 2000, test_size: 100}
    training: {learning_rate: 1.0e-4, batch_size: 16, epochs: 1, schedule: linear}
  imdb:
    victim: {model: sentence-transformers/all-MiniLM-L6-v2, max_tokens: 128}
    splits: {train_size: 2200, test_size: 100}
    training: {learning_rate: 1.0e-4, batch_size: 8, epochs: 1, schedule: linear}
