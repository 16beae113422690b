# The benchmark's IMDB victim: that of `workstation`, trained on a sixth of the reviews.
study: bench
tasks: [imdb]
task_settings:
  imdb:
    victim: {model: sentence-transformers/all-MiniLM-L6-v2, max_tokens: 256}
    splits: {train_size: 4000, test_size: 100}
    training: {learning_rate: 1.0e-4, batch_size: 16, epochs: 1, schedule: linear}
