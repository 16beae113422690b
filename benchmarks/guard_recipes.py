"""Attacks for guard_attacks.py, in TextAttack's environment: `guard_recipes.py ASKED ANSWERED`."""

import json
import sys
from pathlib import Path

from residue.attacks.textattack.worker import work

sys.path.append(str(Path(__file__).parents[1] / "tests"))
question, answer = map(Path, sys.argv[1:])
results = work("attack", **json.loads(question.read_text()))["results"]
answer.write_text(json.dumps([text for text, _ in results]))
