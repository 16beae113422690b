study: quickstart
tasks: [glosses]
detectors: [residue, max_softmax, bag_of_words]
task_settings:
  twitter:
    title: Twitter
    dataset:
      name: emotion
      repository: dair-ai/emotion
      subset: split
      revision: cab853a1dbdf4c42c2b3ef2173804746df8825fe
      classes: [sadness, joy, love, anger, fear, surprise]
    victim:
      model: google/electra-base-discriminator
device: auto
