# Every comparison of docs/results.md on two tasks, against a MiniLM, and scored on dev data.
study: dev
tasks: [twitter, ag_news]
score_on: dev
refits: 20

detectors: &all
  [residue, residue_converged, perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words,
   mahalanobis_embedding, deep_residue, second_look, rde, gradmask, wdr]
detector_settings:
  perplexity: {model: distilbert/distilgpt2}
validity: {pairs: 150}

task_settings:
  twitter:
    victim: &minilm
      model: sentence-transformers/all-MiniLM-L6-v2
      max_tokens: 256
    training: {learning_rate: 2.0e-4, batch_size: 32, epochs: 2, schedule: linear}
    sample: {train: 1000, test: 500, clean_train: 2000, tuning: 200}
    detectors: [max_softmax]
    attack_detectors:
      saliency: *all
      saliency_constrained: &cheap
        [residue_converged, max_softmax, bag_of_words, mahalanobis, mahalanobis_embedding]
      pwws: *cheap
      pwws_confident: *all
      textfooler_confident: *all
      embedding_pgd: [mahalanobis]
    mix: {texts: 400}
    adaptive: {detectors: [residue], texts: 120}
    time_detectors: true
    measure_validity: true
    attacks:
      - saliency
      - saliency_avoiding
      - saliency_adaptive
      - saliency_constrained
      - pwws
      - pwws_confident
      - textfooler_confident
      - concatenation
      - embedding_pgd
      - embedding_pgd_matched
    attack_settings:
      saliency: {budgets: [1, 2, 3, 6]}
      saliency_constrained: {budgets: [6]}
      pwws: {budgets: [6]}
      pwws_confident: {budgets: [6]}
      concatenation: {budgets: [3]}
      embedding_pgd: {budgets: [0.1, 0.3], calibration_inputs: 32}
    costly_budgets: {saliency: [], embedding_pgd: [0.1]}
    attack_samples:
      saliency_avoiding: {test: 220}
      pwws: &some {train: 300, test: 250}
      pwws_confident: *some
      textfooler_confident: *some
      concatenation: {train: 200, test: 200}
      embedding_pgd: {test: 200}

  ag_news:
    victim: *minilm
    splits: {train_size: 10000, test_size: 1050}
    training: {learning_rate: 1.0e-4, batch_size: 16, epochs: 1, schedule: linear, dropout: false}
    sample: {train: 400, test: 300, clean_train: 1500, tuning: 120}
    detectors: [max_softmax]
    attack_detectors:
      saliency: &rivals
        [residue_converged, perplexity, fgws, mahalanobis, uncertainty, max_softmax, bag_of_words,
         mahalanobis_embedding, rde, gradmask]
      saliency_constrained: *cheap
      pwws_confident: *rivals
      embedding_pgd: [mahalanobis]
    adaptive: {detectors: [residue], texts: 30, weights: [1]}
    matching_inputs: 64
    measure_validity: true
    attacks:
      - saliency
      - saliency_avoiding
      - saliency_adaptive
      - saliency_constrained
      - pwws_confident
      - concatenation
      - embedding_pgd
      - embedding_pgd_matched
    attack_settings:
      saliency: {budgets: [1, 5, 10, 40]}
      saliency_constrained: {budgets: [40]}
      pwws_confident: {budgets: [40]}
      concatenation: {budgets: [3]}
      embedding_pgd: {budgets: [0.1], calibration_inputs: 16}
    attack_samples:
      saliency: {test: 200}
      saliency_avoiding: {test: 60}
      pwws_confident: {train: 150, test: 100}
      concatenation: &fewer {train: 150, test: 150}
      embedding_pgd: *fewer
