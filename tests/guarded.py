"""What the guard in shared_fixtures.py is fitted on, and some texts to scan."""

from tiny import CLASSES, make_rows

ROWS = make_rows(150, seed=7).drop_duplicates("text")
ROWS["label"] = [CLASSES[label].title() for label in ROWS.label]
QUICK = ["--budget", "3", "--search-precision", "float32", "--attacked-texts", "12"]
NO_LANGUAGE_MODEL = 0.9
QUICK += ["--extra-cost", str(NO_LANGUAGE_MODEL)]
NEW = [*make_rows(6, seed=8).text, "the old film made me dolorous", "the big car left me wrothful"]
FILLER = "the old film made me sad and " * 30  # 210 tokens, where the model reads 62.
