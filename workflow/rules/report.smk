# Views of the parts. Each table and figure is a target of its own, and none loads a model.

from residue.study.report.figures import FIGURES
from residue.study.report.page import TEMPLATE
from residue.study.report.results import PART_FILES
from residue.study.report.tables import TABLES

PARTS = expand(PART, task=STUDY.tasks, seed=STUDY.seeds)
SUMMARY = [
    RESULTS / name for name in ("metrics.csv", "curves.csv", "timings.csv", "provenance.json")
]
EXAMPLES = RUN / "examples.json"
REPORT = RESULTS / "report.html"
VIEWS = {
    **{name: multiext(f"{RESULTS}/tables/{name}", ".md", ".csv", ".tex") for name in TABLES},
    **{name: multiext(f"{RESULTS}/figures/{name}", ".pdf", ".png") for name in FIGURES},
}
PARTS_FILES = expand("{part}/{name}", part=PARTS, name=PART_FILES)


rule assemble:
    input:
        PARTS_FILES,
    output:
        SUMMARY,
    log:
        RESULTS / "logs/assemble.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        code=code("assemble"),
        parts=PARTS,
    script:
        "../scripts/assemble.py"


rule draw_table:
    input:
        SUMMARY,
    output:
        report(
            RESULTS / "tables/{name}.csv",
            caption="../report/view.rst",
            category="Tables",
            labels={"table": "{name}"},
        ),
        RESULTS / "tables/{name}.md",
        RESULTS / "tables/{name}.tex",
    log:
        RESULTS / "logs/tables/{name}.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        code=code("draw_table"),
        caption=lambda wildcards: TABLES[wildcards.name].caption,
    script:
        "../scripts/draw_table.py"


rule draw_figure:
    input:
        SUMMARY,
    output:
        report(
            RESULTS / "figures/{name}.png",
            caption="../report/view.rst",
            category="Figures",
            labels={"figure": "{name}"},
        ),
        RESULTS / "figures/{name}.pdf",
    log:
        RESULTS / "logs/figures/{name}.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        code=code("draw_figure"),
        caption=lambda wildcards: FIGURES[wildcards.name].caption,
    script:
        "../scripts/draw_figure.py"


rule pick_examples:
    input:
        unpack(
            lambda wildcards: pair_dumps(
                wildcards, task_of(wildcards).main_attack, STUDY.score_on, "scored"
            )
        ),
        description=DESCRIPTION,
    output:
        examples=EXAMPLES,
    log:
        LOGS / "pick_examples.log",
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("pick_examples"),
        cell=main_attack,
    script:
        "../scripts/pick_examples.py"


rule report:
    input:
        SUMMARY,
        previews=[
            expand(PREVIEWS, task=name, seed=STUDY.seeds[0], attack=task.attacks)
            for name, task in STUDY.task_settings.items()
            if task.vgg
        ],
        examples=[
            expand(EXAMPLES, task=name, seed=STUDY.seeds[0])
            for name, task in STUDY.task_settings.items()
            if task.attack(task.main_attack).source != "perturbation"
        ],
    output:
        REPORT,
    log:
        RESULTS / "logs/report.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        code=code("report"),
        template=keyed_integer(TEMPLATE.read_bytes()),
    script:
        "../scripts/report.py"


for view, files in VIEWS.items():

    rule:
        name:
            view
        input:
            files,


# These two declare no output, so they always run, and Snakemake never deletes a published file.
rule publish:
    input:
        PARTS_FILES,
    log:
        RESULTS / "logs/publish.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        parts=PARTS,
        published=PUBLISHED,
    script:
        "../scripts/publish.py"


rule redraw_published:
    log:
        RESULTS / "logs/redraw_published.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        parts=[],
        published=PUBLISHED,
    script:
        "../scripts/publish.py"
