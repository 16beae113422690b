"""Apart from the detector, so that the command line can show them without its imports."""

LANGUAGE_MODEL = "distilbert/distilbert-base-uncased"
EXTRA_COST = 1.5
