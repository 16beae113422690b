"""How the suite runs. Its fixtures are in shared_fixtures.py."""

import gc

# As in a job. Each full sweep would visit the million objects that the imports leave.
gc.set_threshold(200_000)

LONGEST = [
    *("workflow", "recipes", "start_from", "guard", "own_models", "workflow_plans", "own_recipes"),
    *("published", "plan", "growing", "screened_search", "study_recipes", "attack_contract"),
    *("study_own", "detector_contract", "on_a_card", "study_regression", "matching", "intervals"),
]


def pytest_sessionstart(session):
    """The process that only hands out tests would keep its workers waiting for PyTorch's import."""
    if not (plugins := session.config.pluginmanager).has_plugin("dsession"):
        plugins.import_plugin("shared_fixtures")


def pytest_collection_modifyitems(items):
    """The longest files go first, so that two workers end together."""
    places = {f"test_{name}": at for at, name in enumerate(LONGEST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


def pytest_collection_finish():
    gc.freeze()
