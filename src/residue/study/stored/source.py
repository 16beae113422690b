"""What the folder `start_from` has of one task and seed, and which of that fits today's config."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from residue.core.errors import ResidueError
from residue.core.names import canonical_path, is_folder
from residue.core.storage import JsonFormat
from residue.study.config.keys import AVOIDING, HARMLESS, MIXED, PAPERS_DETECTOR, plain_name
from residue.study.lineage.conflicts import differing_keys
from residue.study.lineage.provenance import PROVENANCE, without_paths
from residue.study.lineage.records import Records, content_hash, settings_hash
from residue.study.stored.formats import CLEAN, HASHES, HASHES_FILE, file_hashes

OF_THE_VICTIM = (
    *("victim.", "training.", "vgg", "dataset"),
    *("splits.train_size", "splits.dev_limit", "splits.test_start"),
)
# Each of these reads several attacks, so it is made again when the study has a new one.
ACROSS_ATTACKS = ("transfer", "sizes", "validity")
ATTACK_FOLDERS = ("attacks", "perturbations", "recipes")

Settings = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Source:
    """A published study has a `part` with all of it. A results folder has `work`, and perhaps a
    part, which then holds only the estimates."""

    folder: Path
    config: dict[str, Any]  # Today's, as the part of this task and seed will record it.

    @property
    def task(self) -> str:
        return self.config["tasks"][0]

    @property
    def part(self) -> Path:
        return self.folder / f"parts/{self.task}/seed-{self.config['seeds'][0]}"

    @property
    def work(self) -> Path:
        return self.folder / f"work/{self.task}/seed-{self.config['seeds'][0]}"

    @property
    def is_published(self) -> bool:
        return not (self.folder / "work").is_dir()

    @property
    def victim(self) -> Path:
        """It may not exist."""
        return (self.part if self.is_published else self.work) / "victim"

    @cached_property
    def about(self) -> dict[str, Any] | None:
        """The part's provenance, unless the work has been done again since."""
        if not (file := self.part / "provenance.json").exists():
            return None
        about, record = _read(PROVENANCE, file), self._record(self.victim)
        return None if record and not _is_listed(record, about) else about

    @cached_property
    def differences(self) -> list[str]:
        """The config's keys in which it differs from the stored one."""
        if not self.about:
            return []
        parts = ({"task": self.task, "config": one} for one in (self.about["config"], self.config))
        # A log of attacks is the user's file, which may have been replaced.
        attacks = self.config["task_settings"][self.task]["attack_settings"]
        logs = [name for name in attacks if attacks[name]["kind"] == "textattack_log"]
        unknown = [f"task_settings.{self.task}.attack_settings.{name}.path" for name in logs]
        return differing_keys(*map(without_paths, parts)) + unknown

    @property
    def victims_files(self) -> dict[str, Path]:
        """What shows that a victim is the stored one."""
        if self.is_published:
            return {"hashes": self.part / HASHES_FILE, "answers": self.part / "answers.parquet"}
        dumps = sorted(self.work.glob("clean/task/*.safetensors"), key=self._finished)
        files = {"stored_inputs": self.work.parent / "inputs.parquet"}
        files["stored_description"] = self.work.parent / "inputs.json"
        return files | ({"answers": dumps[-1]} if dumps and self._is_current(dumps[-1]) else {})

    def check(self, training: dict[str, Any]) -> None:
        """Refuse a damaged part, and a victim that this config would not have trained."""
        own, victim = (
            f"task_settings.{self.task}.",
            self.config["task_settings"][self.task]["victim"],
        )
        keys = [key for key in self.differences if key.removeprefix(own).startswith(OF_THE_VICTIM)]
        if not self.is_published and self.victim.exists():
            rank, adapter = (victim or {}).get("rank"), self.victim / "adapter/adapter_config.json"
            if rank != (json.loads(adapter.read_text())["r"] if adapter.exists() else None):
                keys.append(f"{own}victim.rank")
            trained = self.work / "uncut" if rank else self.victim
            if self._stage(trained) != "take_victim" and not self._was_made_with(trained, training):
                keys.append(f"{own}training")
            prepared, model = (
                self._record(self.work.parent / "inputs.json"),
                (victim or {}).get("model"),
            )
            if prepared and model and is_folder(model):
                is_same = (
                    content_hash(str(canonical_path(model))) in prepared["definition"]["contents"]
                )
                keys += [] if is_same else [f"{own}victim.model"]
        if keys:
            raise ResidueError(
                f"the victim of {self.task} in {self.folder} was made with another {keys[0]}: "
                "give the config that made it, or run this task without start_from"
            )
        if self.is_published and self.about:
            if not (file := self.part / HASHES_FILE).exists():
                raise ResidueError(
                    f"{self.part} has no {HASHES_FILE}. An earlier release published no victim and "
                    "no attack, so there is nothing to start from"
                )
            stored = _read(HASHES, file)["files"]
            found = file_hashes(self.part, filter(Path.exists, map(self.part.joinpath, stored)))
            for name in stored:
                if found.get(name) != stored[name]:
                    raise ResidueError(f"{self.part / name} is missing or damaged")

    def check_data(self, data: dict[str, Any]) -> None:
        """Stored results need the same files, unless the stored texts were matched one by one."""
        assert self.about
        if "lacking" not in data and data["sha256"] != self.about["data"]["sha256"]:
            raise ResidueError(
                f"the results in {self.part} come from other data than this config's"
            )

    def attacks(self, name: str, split: str = "*", settings: Settings | None = None) -> list[Path]:
        """The tables of its attacks of that name, if they are those that this config would make."""
        if not self._has_attack(name):
            return []
        if self.is_published:
            return list(self.part.glob(f"edits/{name}.parquet"))
        files = (self.work.glob(f"{own}/{name}/{split}-*.parquet") for own in ATTACK_FOLDERS)
        return self._usable(chain(*files), settings)

    def learned(self, name: str, settings: Settings | None = None) -> list[Path]:
        """What that attack found on training inputs, which serves the budgets that it then had."""
        file = (self.part if self.is_published else self.work) / f"learned/{name}.json"
        if not (file.exists() and self._has_attack(name)):
            return []
        if self.about:
            then, now = (_budgets(one, name) for one in (self.about["config"], self.config))
            if not now <= then:
                return []
        return [file] if self.is_published else self._usable([file], settings)

    def measures(self, detector: str, attack: str) -> list[Path]:
        """What a detector measured of an attack's texts, or with no attack of the clean ones."""
        is_changed = ("detector", detector) in map(_subject, self.differences)
        if is_changed or self.config["run_again"] != "nothing" or not self.victim.exists():
            return []
        if self.is_published:
            return list(self.part.glob(f"measures/{detector}/{attack or CLEAN}.parquet"))
        folder = f"attacks/{attack}" if attack else "clean/task"
        return self._usable(self.work.glob(f"measures/{detector}/{folder}/*.parquet"), None)

    @cached_property
    def results(self) -> list[str]:
        """The files of results, by their places in a run's folder, whose stored rows still hold."""
        if not self.about or self.config["run_again"] != "nothing":
            return []
        return list(filter(self._holds, self.about.get("results", [])))

    def _has_attack(self, name: str) -> bool:
        if not self.victim.exists() or self.config["run_again"] == "attacks":
            return False
        if name != plain_name(name):  # Such a form rests on what was fitted on training inputs.
            return bool(self.about or not self._record(self.victim)) and all(
                key.endswith((".test", ".test_size")) or not self._bears_on(key, {name})
                for key in self.differences
            )
        own = f"task_settings.{self.task}.attack_settings.{name}."
        return all(key == f"{own}budgets" for key in self.differences if key.startswith(own))

    def _holds(self, file: str) -> bool:
        assert self.about
        names, scores = set(names_in(file)), file.replace("estimates/detection/", "scores/")
        if scores != file and not (self.is_published or (self.work / scores).exists()):
            return False  # That folder took the rows from a third, which has the scores.
        then, now = (one["task_settings"][self.task] for one in (self.about["config"], self.config))
        if "reduced" in names:  # It has the sample of this attack.
            names.add(now["main_attack"] + AVOIDING)
        if names & set(ACROSS_ATTACKS):
            if not set(now["attacks"]) <= set(then["attacks"]):
                return False
            names |= set(then["attacks"])
        if any(then["costly_budgets"].get(one) != now["costly_budgets"].get(one) for one in names):
            return False
        return not any(self._bears_on(key, names) for key in self.differences)

    def _bears_on(self, key: str, names: set[str]) -> bool:
        """Whether a key can change what is made of these attacks and detectors."""
        task, (kind, name) = self.config["task_settings"][self.task], _subject(key)
        if kind == "detector":
            return name in {PAPERS_DETECTOR, *(one.removesuffix(MIXED) for one in names)}
        return not kind or name in {
            task["main_attack"],
            *self.mixed,
            *names,
            *map(plain_name, names),
        }

    @property
    def mixed(self) -> list[str]:
        """The attacks that a detector may be fitted on first."""
        mixed = self.config["task_settings"][self.task]["mix"]["attacks"]
        return [*(mixed or ["saliency", "neighbours"]), HARMLESS]

    def _usable(self, files: Iterable[Path], settings: Settings | None) -> list[Path]:
        """A results folder may also hold blocks from before a change of the victim or a setting.

        A block with a record is taken if the part lists its job, or if it has these very settings.
        """

        def is_usable(file: Path) -> bool:
            if not (record := self._record(file)):
                return not self._record(self.victim) and self._is_current(file)
            is_same = bool(settings) and self._was_made_with(file, settings or {})
            return _is_listed(record, self.about) or (is_same and self._is_current(file))

        return list(filter(is_usable, sorted(files)))

    def _is_current(self, file: Path) -> bool:
        if self._record(self.victim) or not self.about:
            return self._finished(file) >= self._finished(self.victim)
        # An earlier release has no records of this kind. Its provenance names the shards.
        split, _, shard = file.stem.partition("-")
        made = (job for job in self.about["jobs"] if file.parent.name in job.values())
        return any((job.get("split"), str(job.get("shard"))) == (split, shard) for job in made)

    def _was_made_with(self, file: Path, settings: Settings) -> bool:
        record = self._record(file)
        return not record or record["definition"]["settings"] == settings_hash(settings)

    def _finished(self, file: Path) -> float:
        return (self._record(file) or {}).get("finished", 0)

    def _stage(self, file: Path) -> str | None:
        return (self._record(file) or {}).get("job", {}).get("stage")

    def _record(self, file: Path) -> dict[str, Any] | None:
        return None if self.is_published else Records(str(self.folder)).read(file)


def _is_listed(record: dict[str, Any], about: dict[str, Any] | None) -> bool:
    jobs = ({**job, "environment": None} for job in about["jobs"]) if about else ()
    return {**record["job"], "environment": None} in jobs


def _read(form: JsonFormat, file: Path) -> dict[str, Any]:
    try:
        return form.read(file)
    except ValueError as error:
        raise ResidueError(f"{file} is damaged: {error}") from error


def _budgets(config: dict[str, Any], attack: str) -> set[float]:
    attacks = config["task_settings"][config["tasks"][0]]["attack_settings"]
    return set(attacks.get(plain_name(attack), {}).get("budgets") or [])


def names_in(file: str) -> tuple[str, ...]:
    return Path(file).with_suffix("").parts


def _subject(key: str) -> tuple[str, str]:
    """The attack or detector that a key is about, if any."""
    found = re.search(r"(attack|detector)_(?:settings|samples)\.(\w+)", key)
    return (found[1], found[2]) if found else ("", "")
