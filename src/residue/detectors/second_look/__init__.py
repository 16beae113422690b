"""The guard's detector. An odd word is an attack only if the answer depends on it."""
