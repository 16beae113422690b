# The benchmark's victim for tweets, and its reviews, which a ready-made DistilBERT reads.
study: bench
tasks: [twitter, imdb]
task_settings:
  twitter:
    victim: {model: google-bert/bert-base-uncased}
    splits: {train_size: 4500, test_size: 100, dev_limit: 300}
    training: {learning_rate: 8.0e-5, batch_size: 16, epochs: 1, schedule: linear}
  imdb:
    victim: {max_tokens: 256}
    splits: {train_size: 1600, test_size: 100}
