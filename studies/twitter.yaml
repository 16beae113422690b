# The paper's headline result on all of the emotion data, with BERT-base, sized for a laptop.
study: twitter
tasks: [twitter]
detectors: [residue, mahalanobis, max_softmax, bag_of_words, mahalanobis_embedding]

task_settings:
  twitter:
    victim:
      model: google-bert/bert-base-uncased
    training:
      learning_rate: 8.0e-5
      batch_size: 32
      epochs: 1
      schedule: linear
    sample:
      train: 2000
      clean_train: 4000
