"""What the scripts that run an attack on our engine share."""

from typing import Any

from job import build

from residue.attacks.base import EngineAttack, Flags, Tools
from residue.core.storage import read_json
from residue.text.wordnet import WordNet
from residue.victims.text import TextVictim


def set_up(snakemake: Any) -> tuple[EngineAttack, Tools, Flags | None]:
    given, params = snakemake.input, snakemake.params
    attack = build(params.attack)
    victim = TextVictim.load(given.victim, snakemake.config["device"], params.precision)
    learned = read_json(given.learned) if given.get("learned") else {}
    tools = Tools(victim, WordNet(given.wordnet), int(snakemake.wildcards.seed), learned)
    avoided = params.avoided and build(params.avoided).load_at(given.avoided[0], attack.budgets[-1])
    return attack, tools, avoided.flags if avoided else None
