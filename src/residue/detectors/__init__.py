"""Detectors score inputs, higher meaning attacked. `registry` lists them."""
