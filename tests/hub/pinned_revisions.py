"""Asks the hub, so `make test` leaves it out: `make test-hub` runs it."""

import pytest
import yaml
from project import ROOT

from residue.core.errors import ResidueError
from residue.core.hub import look_up

CONFIG = yaml.safe_load((ROOT / "config.yaml").read_text())
DATASETS = [task["dataset"] for task in CONFIG["task_settings"].values()]
PINS = {
    *((name, revision, "model") for name, revision in CONFIG["model_revisions"].items()),
    *((own["repository"], own["revision"], "dataset") for own in DATASETS if own.get("repository")),
}


@pytest.mark.parametrize(("name", "revision", "kind"), sorted(PINS))
def test_the_hub_has_each_pinned_revision(name, revision, kind):
    try:
        look_up(name, "main", kind)
    except ResidueError:
        pytest.skip(f"this hub does not serve {name}")
    assert look_up(name, revision, kind).sha == revision
