checkpoint_minutes: 0
data_dir: data
detectors:
- residue
device: cpu
resamples: 100
search_precision: float32
study: tiny
task_settings:
  moods:
    attack_samples: {}
    attack_settings:
      embedding_pgd:
        budgets:
        - 0.3
        calibration_inputs: 4
        steps: 3
      saliency:
        budgets:
        - 1
        - 3
        synonyms: 4
    attacks:
    - saliency
    - saliency_avoiding
    - embedding_pgd
    dataset:
      classes:
      - gloomy
      - cheerful
      - cross
      name: moods
    main_budget: 3
    sample:
      clean_train: 40
      shards: 2
      test: 20
      train: 20
    splits:
      test_size: 20
    title: Moods
    training:
      batch_size: 16
      epochs: 8
      learning_rate: 0.003
    victim:
      max_tokens: 64
      model: ./model
tasks:
- moods
window:
  step: 16
