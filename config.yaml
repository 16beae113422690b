# The quickstart, and the defaults of every study. A file in studies/ is laid over this one: maps
# merge, and lists are replaced. For one run: --config 'seeds=[0,1,2]' 'window={size: 10}'

study: quickstart  # Results go to results/<study>/.
tasks: [glosses, digits, digits_quantised]  # Which of task_settings to run.
seeds: [0]  # Each has its own victim, attacks and detectors. Tables show their mean.
score_on: test  # Or dev, which the victim never sees either. Make every choice on dev.

# A published study, or a study's results. Its victims, attacks and results are taken where they fit
# this config, and only the rest is run. See docs/extending.md.
start_from: null
run_again: nothing  # Of what start_from has: detectors, or attacks and with them the detectors.

data_dir: null  # A folder of <name>/{train,test}.parquet to read in place of downloads.
# It may also hold the word lists that docs/workflow.md names.
wordnet_dir: null  # A folder with WordNet's data.noun and the rest, in place of the installed 3.0.
model_revisions:  # The commit or branch to download of each model on the hub. By default main.
  sentence-transformers/all-MiniLM-L6-v2: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  google-bert/bert-base-uncased: 86b5e0934494bd15c9632b12f734a8a67f723594
  openai-community/gpt2: 607a30d783dfa663caf39e06633721c8d4cfcd7e
  google/electra-base-discriminator: 1ae76a97c7e84a4e640876a07453fccd636f0667
  timm/vgg16.tv_in1k: b8d8aa2dd860af9233c8c67385a8097fd6c35d3f
  distilbert/distilbert-base-uncased: 12040accade4e8a0f71eabdb258fecc2e7e948be
  distilbert/distilgpt2: 2290a62682d06624634c1f46a6ad5be0f47f38aa

device: auto  # cpu, cuda, or auto for the GPU when there is one.
# screened runs the victim only on the candidates that an estimate favours. exact runs it on all,
# as the published attacks do. See docs/method.md.
search: screened
# For an attack's search: float32, bfloat16, int8, or auto for the quickest that the victim can bear.
# A detector's extra passes follow it, but never to int8. Success, logits and embeddings are float32.
search_precision: auto
threads: 8  # The most cores for a job that runs a model. See docs/workflow.md.
checkpoint_minutes: 5  # Between a training's checkpoints: the most that a killed one loses.
cluster:  # For --profile slurm. See docs/workflow.md.
  account: null  # null leaves it, like a partition, to Slurm.
  cpu:  # Jobs that run no model.
    partition: null
    memory_gb: 16  # Each of two retries doubles this,
    minutes: 240  # and this.
    constraint: null  # The features that a node must have, as sbatch's --constraint takes them.
    qos: null  # The quality of service.
  gpu:  # The others, unless device is cpu.
    type: null  # Of card, as the cluster names it, such as a100. null is any.
    partition: null
    memory_gb: 16
    minutes: 240
    constraint: null
    qos: null
resamples: 1000  # Of the bootstrap, from 100 to 10000.
# How often each detector is fitted again on a resample, for its intervals. 0 is never. Otherwise the
# linear probes, residue and residue_converged, are fitted again at least 200 times.
refits: 10
window:  # Figure 2's sweep over the principal components.
  size: 5  # The components in a window.
  step: 5  # From the start of one window to the next.
validity:  # For the table of whether attacks keep the meaning.
  encoder: sentence-transformers/all-MiniLM-L12-v2  # Gives the similarity. No attack consults it.
  language_model: distilbert/distilgpt2  # Gives the perplexity.
  pairs: 300  # The most successes of each attack that are read.

# docs/method.md defines each, and docs/extending.md adds your own. `residue` must be among them.
# Add _mixed to a name for the same detector, fitted on a task's `mix`.
detectors: [residue, residue_converged, mahalanobis, max_softmax, bag_of_words]
detector_settings:
  residue:  # Trained with Adam.
    learning_rate: 0.02
    epochs: 20
    batch_size: 200  # At most: an epoch is cut into batches of nearly equal size.
  residue_converged:
    inverse_regularisations: [0.001, 0.01, 0.1, 1, 10, 100, 1000, 10000]  # scikit-learn's C, chosen
    folds: 3  # by cross-validation in this many folds.
    inputs: 100000  # The most originals and attacks to fit on, as they must fit in memory.
  perplexity:
    model: openai-community/gpt2  # A causal language model: its name on the hub, or a folder.
  fgws:
    percentiles: [0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100]  # The values of delta to tune over,
    neighbours: [0, 8]  # and the numbers of nearest words that join WordNet's synonyms.
  fgws_untuned: {kind: fgws, percentiles: [0], neighbours: [0]}  # For the table `ladder`.
  uncertainty:
    source: dropout  # Or ensemble, which trains more victims.
    members: 10  # The dropout passes, or the victims in the ensemble, the attacked one included.
  bag_of_words:
    inverse_regularisation: 10  # scikit-learn's C.
  rde:
    dimensions: 100  # Of the kernel PCA.
    inputs: 4000  # The most clean inputs to fit on.
  gradmask:
    masked: [1, 2, 3]  # The numbers of tokens to mask, one at a time, to tune over.
  wdr:
    reactions: 32  # The lowest margins that it keeps of a text.
    trees: 100
  deep_residue:
    layers: 3  # How many of the victim's layers it reads, evenly spaced.
    hidden: 64  # The probe's hidden units.
    epochs: 8  # Over the mix, with AdamW.
    learning_rate: 5.0e-4
    harmless_weight: 0.1  # A harmless swap's weight in the loss. More flags fewer, and misses more.
    memory_gb: 2  # It is fitted on as much of the mix as has its token states fit in this.
  second_look:  # The guard's detector: see docs/guard.md.
    tokens: 100000  # The most in the clean texts and their rough attacks, which it learns from.
    hidden: 64  # The hidden units of each of its three word probes.
    epochs: 3
    searched_tokens: 1800  # The most in the texts that a search with several swaps attacks for training.
    adaptive_tokens: 600  # The most in the texts that an attacker who knows it attacks for training.
    harmless_weight: 0.4  # Of edits that leave the answer alone, against clean texts. More flags fewer.
    extra_cost: 1.5  # What second looks at clean texts may add to the cost of a prediction.
    language_model: distilbert/distilbert-base-uncased  # A masked one. Unused if extra_cost is below 1.
    int8: true  # Whether those passes are in int8, where the machine has it and the victim bears it.

# To add a task, add an entry here and its name to `tasks`. The first two have every key.
task_settings:
  glosses:
    title: WordNet glosses  # As tables show it. By default, the task's name.
    dataset:
      name: glosses  # Its folder in data_dir.
      source: wordnet  # hub (the default), files, nict_jle, wordnet or digits.
      repository: null  # For hub: the dataset's name,
      subset: null  # its configuration,
      revision: main  # and a branch or commit.
      url: null  # For nict_jle: where its zip file is.
      train: null  # For files: the training file, as CSV, TSV, JSONL, Parquet or XLSX,
      test: null  # the test file,
      test_share: null  # or in its place the share of the one file to test on, such as 0.2,
      encoding: null  # their encoding, if it is not one that Excel saves,
      quotes: auto  # csv or literal, where a double quote could enclose a cell or be text,
      no_header: false  # whether they lack a header, so that their columns are 1, 2 and so on,
      labels_are: auto  # and, where `classes` leaves it in doubt, names or numbers.
      text_column: null  # For hub and files. By default `text` on the hub, and found in a file.
      label_column: null  # Likewise, `label`.
      image_column: null  # For a hub dataset of 32 x 32 images, in place of text_column.
      classes: [animal, plant, food, person, location, artifact]  # Their names, from class 0.
      grades: null  # [lowest, highest] makes this a regression, rescaled to run from 0 to 6.
    splits:
      train_size: 3000  # How many training inputs to use, dev included. null is all.
      test_size: 600  # Likewise.
      # So many of the shuffled test inputs go last, such as those that an earlier study used. Another
      # value trains the victim again, and start_from needs the stored one.
      test_start: 0
      dev_limit: 1000  # dev is a tenth of the training inputs, and at most this many.
    victim:
      # A BERT, DistilBERT, ELECTRA or RoBERTa to fine-tune: its name on the hub, or a folder.
      model: sentence-transformers/all-MiniLM-L6-v2
      max_tokens: 128  # The longest input that it reads. By default 512.
      spare_tokens: 16  # Long texts are cut this much shorter still, for appended words.
      fine_tuned: false  # true takes the model as it is, and ignores `training` and `rank`.
      # After training, each matrix's difference from the pretrained one is cut to this rank, so that
      # the victim can be published in a few megabytes. null, the default, cuts nothing.
      rank: 16
    training:  # With AdamW. The defaults are the paper's: 1e-5, 8, 2, constant.
      learning_rate: 2.0e-4
      batch_size: 32
      epochs: 1
      schedule: linear  # constant, or linear: up for a tenth of the steps, then down to zero.
      weight_decay: 0.01
      dropout: false  # By default true. On a CPU, long texts train twice as fast without it.
    sample:  # null, the default, is all.
      train: 240  # Training inputs attacked. Detectors are fitted on these.
      test: 200  # Test inputs attacked. Detectors are scored on these.
      clean_train: 600  # Clean training inputs for PCA and Mahalanobis: at least those attacked.
      tuning: 100  # Of the attacked training inputs, those that tune a detector's one setting.
      # The inputs that one job attacks or measures. By default 250. A larger sample adds blocks, and
      # keeps those that were full. Another size of block attacks everything again.
      block: 1000
      shards: 1  # The number of blocks where no key limits a split. The last takes all that is left.
    # docs/method.md defines each. Add _avoiding to a name for the form that knows of the residue
    # detector, and _adaptive for the one that searches against each detector in turn. Add _matched to
    # a PGD for the form whose epsilon is searched, so that it fools as many as the main attack.
    attacks: [saliency, saliency_avoiding, embedding_pgd]
    attack_settings:  # Those of TextAttack's recipes and logs are in docs/workflow.md.
      saliency:
        kind: saliency  # By default the entry's name. With it, one attack can run under two names.
        budgets: [1, 2, 3, 4, 5, 6]  # N: the most words to change. Our own attacks all have this.
        synonyms: 10  # How many to try for a word.
      saliency_constrained:  # Takes synonyms too.
        encoder: sentence-transformers/all-MiniLM-L6-v2  # Compares the words around a swap.
        similarity: 0.9  # The least cosine of those with the original's.
      saliency_pieces:  # A task that lists it has the table `ladder`.
        synonyms: 10  # It tries WordNet's first names, one more than this: the piece may be among them.
      pwws: {}  # stop_words: a list of words to leave alone. By default, English function words.
      pwws_confident:
        confidence: 0.9  # The probability that a wrong class must reach.
      greedy: {}  # Takes stop_words too.
      neighbours:
        synonyms: 10  # How many of a word's nearest to try.
      random_synonyms:
        synonyms: 10  # How many to draw from.
      typos:  # spaced, leet, full_width, look_alikes, invisible and disguises have the same key.
        forms: 5  # How many of a word's forms to try.
      concatenation:
        vocabulary: 2000  # It appends words from this many of the commonest in training.
        shortlist: 50  # It tries the strongest this many, and more only if none will do. null is all.
      universal_concatenation:
        vocabulary: 2000
        shortlist: 50
        texts: 100  # The training texts that the phrase is found on. null is all.
        after: text  # Or sentences, which repeats the phrase after each ".", "?" and "!" too.
      embedding_pgd:  # pixel_pgd has the same keys, and the _sign forms all but the last.
        budgets: [0.03, 0.1]  # Epsilon: the largest change to any value.
        steps: 10
        calibration_inputs: 16  # The training inputs that the step is chosen on. By default 64.
      embedding_pgd_sign: {budgets: [0.03, 0.1]}
    # For a slow attack, a smaller train or test, or another block. NAME_avoiding and NAME_matched have
    # NAME's sample, or the part of it that an entry of its own leaves. NAME_matched has the main
    # attack's train, so that claim 3 compares probes that have learned from as many texts.
    attack_samples:
      saliency_avoiding: {test: 80}
      embedding_pgd: {train: 80, test: 80}
      embedding_pgd_sign: {train: 80, test: 80}
    main_attack: saliency  # The attack of Tables 3 to 5 and of the figures,
    main_budget: 6  # at this budget, or null if it has none. Others are shown at their largest.
    # Detectors that run a model do so only at those budgets, and at these, which Tables 6 and 7
    # then show too: {saliency: [3]}
    costly_budgets: {}
    skip_costly: []  # Attacks on which such detectors do not run at all.
    search_exactly: []  # Attacks that take the exact search on this task, whatever `search` says.
    # Those of the study's detectors that run on this task, besides `residue`. null is all. One that
    # no list has, and that would so run nowhere, joins every list.
    detectors: null
    attack_detectors: {}  # In place of that list, for one attack: {bae: [fgws]}
    mix:  # What deep_residue and the _mixed detectors are fitted on, with random_synonyms.
      attacks: null  # By default saliency and neighbours, or for a regression the main attack.
      texts: 2000  # The most training texts whose attacks it takes.
    adaptive:  # For NAME_adaptive.
      detectors: null  # To search against. By default, those that need only one pass of the victim.
      weights: [0.3, 1, 3]  # Of the detector's score in the search. Each is tried in turn.
      texts: 300  # Of the first this many scored texts, it attacks those that the victim gets right.
    matching_inputs: 100  # The training inputs on which NAME_matched searches for its epsilons.
    measure_validity: false  # Whether the report has the table `validity`. That downloads NLTK's tagger.
    time_detectors: false  # Whether to measure each detector's cost, for the leaderboard.
    transfer: true  # Whether to score the residue detector of each attack and budget on every other.

  digits_quantised:
    title: Digits, quantised
    dataset: {name: digits, source: digits}
    vgg:  # In place of `victim`, for images.
      width: 0.0625  # The share of VGG-16's channels and hidden units. By default 1.
      weights: null  # To start from: imagenet (a download), a file of torchvision's weights, or null.
      levels: 4  # Quantise every value to this many. null, the default, leaves them.
      shift: 2  # In training, move each image by up to this many pixels. By default 4.
      flip: false  # In training, mirror half of the images. By default true.
    training: {learning_rate: 4.0e-3, batch_size: 32, epochs: 5, schedule: linear}
    sample: {train: 300, test: 200, block: 1000}
    attacks: [pixel_substitution]
    attack_settings:
      pixel_substitution: {budgets: [100, 200, 400]}  # N: the channel values to move.
    main_attack: pixel_substitution
    main_budget: 400

  digits:
    title: Digits
    dataset: {name: digits, source: digits}
    vgg: {width: 0.0625, shift: 2, flip: false}
    training: {learning_rate: 4.0e-3, batch_size: 32, epochs: 5, schedule: linear}
    sample: {train: 300, test: 200, block: 1000}
    attacks: [pixel_pgd]
    attack_settings:
      pixel_pgd: {budgets: [12, 24, 48]}  # On the scale of 0 to 255.
      pixel_pgd_sign: {budgets: [12, 24, 48]}
    main_attack: pixel_pgd
    main_budget: 48

  # The paper's tasks, with its models and settings.
  imdb:
    title: IMDB
    dataset:
      name: imdb
      repository: stanfordnlp/imdb
      subset: plain_text
      revision: e6281661ce1c48d982bc483cf8a173c1bbeb5d31
      classes: [negative, positive]
    victim: {model: google-bert/bert-base-uncased}
    attack_settings:
      saliency: {budgets: [1, 5, 10, 15, 20, 25], synonyms: 5}
      random_synonyms: {budgets: [1, 5, 25], synonyms: 5}
      neighbours: {budgets: [2, 6], synonyms: 5}
      embedding_pgd: {budgets: [0.1]}
      embedding_pgd_sign: {budgets: [0.1]}
      concatenation: {budgets: [1, 2, 3]}
      universal_concatenation: {budgets: [1, 2, 3]}
    main_budget: 25

  twitter:
    title: Twitter
    dataset:
      name: emotion
      repository: dair-ai/emotion
      subset: split
      revision: cab853a1dbdf4c42c2b3ef2173804746df8825fe
      classes: [sadness, joy, love, anger, fear, surprise]
    victim: {model: google/electra-base-discriminator}
    attack_settings:
      concatenation: {budgets: [1, 2, 3]}
      universal_concatenation: {budgets: [1, 2, 3]}
      embedding_pgd: {budgets: [0.003, 0.01, 0.03, 0.1, 0.3]}
      embedding_pgd_sign: {budgets: [0.003, 0.01, 0.03, 0.1, 0.3]}
    costly_budgets: {saliency: [3], embedding_pgd: [0.1], embedding_pgd_sign: [0.1]}

  ag_news:
    title: AG News
    dataset:
      name: ag_news
      repository: fancyzhx/ag_news
      subset: default
      revision: eb185aade064a813bc0b7f42de02595523103ca4
      classes: [World, Sports, Business, Sci/Tech]
    victim: {model: google-bert/bert-base-uncased}
    attack_settings:
      saliency: {budgets: [1, 5, 10, 20, 30, 40]}
      random_synonyms: {budgets: [1, 5, 40]}
      neighbours: {budgets: [2, 6]}
      embedding_pgd: {budgets: [0.1]}
      embedding_pgd_sign: {budgets: [0.1]}
    main_budget: 40

  dbpedia:
    title: DBpedia
    dataset:
      name: dbpedia
      repository: fancyzhx/dbpedia_14
      subset: dbpedia_14
      revision: 9abd46cf7fc8b4c64290f26993c540b92aa145ac
      text_column: content
      classes: [Company, EducationalInstitution, Artist, Athlete, OfficeHolder, MeanOfTransportation,
                Building, NaturalPlace, Village, Animal, Plant, Album, Film, WrittenWork]
    victim: {model: google/electra-base-discriminator}
    attack_settings:
      saliency: {budgets: [1, 5, 10, 15, 20, 25]}
      random_synonyms: {budgets: [1, 5, 25]}
      neighbours: {budgets: [2, 6]}
      embedding_pgd: {budgets: [0.1]}
      embedding_pgd_sign: {budgets: [0.1]}
    main_budget: 25

  # L-Bus is private. If you hold it, set `train` and `test` to your files of transcripts and grades.
  l_bus:
    title: L-Bus
    dataset: {name: l_bus, source: files, grades: [0, 6]}
    victim: {model: google-bert/bert-base-uncased}
    training: {learning_rate: 1.0e-6, batch_size: 16, epochs: 5}
    attacks: [universal_concatenation]
    attack_settings:
      universal_concatenation: {budgets: [1, 2, 3]}
      embedding_pgd: {budgets: [0.1]}
      embedding_pgd_sign: {budgets: [0.1]}
    main_attack: universal_concatenation
    main_budget: 3

  nict_jle:
    title: NICT JLE (stand-in for L-Bus)
    dataset:
      name: nict_jle
      source: nict_jle
      url: https://alaginrc.nict.go.jp/nict_jle/src/NICT_JLE_4.1.zip
      grades: [1, 9]
    victim: {model: google-bert/bert-base-uncased}
    training: {learning_rate: 1.0e-6, batch_size: 16, epochs: 5}
    attacks: [universal_concatenation]
    attack_settings:
      universal_concatenation: {budgets: [1, 2, 3]}
      embedding_pgd: {budgets: [0.1]}
      embedding_pgd_sign: {budgets: [0.1]}
    main_attack: universal_concatenation
    main_budget: 3

  cifar100:
    title: CIFAR-100
    dataset:
      name: cifar100
      repository: uoft-cs/cifar100
      revision: aadb3af77e9048adbea6b47c21a81e47dd092ae5
      image_column: img
      label_column: fine_label
    vgg: {weights: imagenet}
    training: {learning_rate: 1.0e-4, batch_size: 128, epochs: 30, schedule: linear}
    attacks: [pixel_pgd, pixel_pgd_sign]
    attack_settings:
      pixel_pgd: {budgets: [0.25, 0.5, 1, 2, 4, 12, 48]}
      pixel_pgd_sign: {budgets: [0.25, 0.5, 1, 2, 4, 12, 48]}
    main_attack: pixel_pgd
    main_budget: 48
    costly_budgets: {pixel_pgd: [12], pixel_pgd_sign: [12]}

  cifar100_quantised:
    title: CIFAR-100, quantised
    dataset:
      name: cifar100
      repository: uoft-cs/cifar100
      revision: aadb3af77e9048adbea6b47c21a81e47dd092ae5
      image_column: img
      label_column: fine_label
    vgg: {weights: imagenet, levels: 4}
    training: {learning_rate: 1.0e-4, batch_size: 128, epochs: 30, schedule: linear}
    attacks: [pixel_substitution]
    attack_settings:
      pixel_substitution: {budgets: [3, 10, 25, 50, 100, 200, 400]}
    main_attack: pixel_substitution
    main_budget: 400
    costly_budgets: {pixel_substitution: [200]}
