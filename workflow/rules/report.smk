# Tables, figures, the report and publishing. Each table and figure in residue.study.report names
# the files of results that it shows, and Snakemake runs only the jobs behind those.


rule draw_table:
    """One table, with our values, their intervals and the paper's values."""
    input:
        shown=ask(targets.shown),
    output:
        md="<study>/tables/{view}.md",
        csv=report(
            "<study>/tables/{view}.csv", "../report/view.rst", "Tables", labels={"name": "{view}"}
        ),
        tex="<study>/tables/{view}.tex",
    log:
        "<study>/logs/draw_table/{view}.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings(targets.view_settings),
        code=code("draw_table"),
    script:
        "../scripts/draw_table.py"


rule draw_figure:
    """One figure."""
    input:
        shown=ask(targets.shown),
    output:
        pdf="<study>/figures/{view}.pdf",
        png=report(
            "<study>/figures/{view}.png",
            "../report/view.rst",
            "Figures",
            labels={"name": "{view}"},
        ),
    log:
        "<study>/logs/draw_figure/{view}.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings(targets.view_settings),
        code=code("draw_figure"),
    script:
        "../scripts/draw_figure.py"


rule gather_part:
    """All of the results of one task and seed, with how they came about."""
    input:
        inputs="<task>/inputs.parquet",
        description="<task>/inputs.json",
        results=ask(needs.report.results),
    output:
        estimates="<study>/parts/{task}/seed-{seed}/estimates.parquet",
        curves="<study>/parts/{task}/seed-{seed}/curves.parquet",
        provenance="<study>/parts/{task}/seed-{seed}/provenance.json",
    log:
        "<run_logs>/gather_part.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings(needs.report.part),
        code=code("gather_part"),
    script:
        "../scripts/gather_part.py"


rule assemble:
    """Every number of the study with its interval, from all of the parts."""
    input:
        parts=ask(needs.report.parts),
    output:
        metrics="<study>/metrics.csv",
        curves="<study>/curves.csv",
        timings="<study>/timings.csv",
        provenance="<study>/provenance.json",
    log:
        "<study>/logs/assemble.log",
    localrule: True
    conda:
        ENV
    params:
        code=code("assemble"),
    script:
        "../scripts/assemble.py"


rule pick_examples:
    """A few texts under the main attack, for the report."""
    input:
        unpack(ask(pca.main_scored_pairs)),
        description="<task>/inputs.json",
    output:
        examples="<run>/examples.json",
    log:
        "<run_logs>/pick_examples.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(needs.report.example_cell),
        code=code("pick_examples"),
    script:
        "../scripts/pick_examples.py"


rule report:
    """Every table and figure on one page that needs no other file."""
    input:
        metrics="<study>/metrics.csv",
        curves="<study>/curves.csv",
        timings="<study>/timings.csv",
        provenance="<study>/provenance.json",
        previews=ask(needs.report.previews),
        examples=ask(needs.report.examples),
    output:
        page="<study>/report.html",
    log:
        "<study>/logs/report.log",
    localrule: True
    conda:
        ENV
    params:
        code=code("report"),
    script:
        "../scripts/report.py"


rule pack_run:
    """What others need to start from one task and seed: its victim, its edits and its scores."""
    input:
        unpack(ask(needs.report.victims_files)),
        results=ask(needs.report.results),
    output:
        packed=directory("<run>/packed"),
    log:
        "<run_logs>/pack_run.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(needs.report.part),
        code=code("pack_run"),
    script:
        "../scripts/pack_run.py"


rule publish:
    """Copy the parts to results/published/, and draw everything there from all of its parts.

    It declares no output, so it always runs, and Snakemake never deletes a published file.
    """
    input:
        parts=ask(needs.report.parts),
        packs=ask(needs.report.packs),
        examples=ask(needs.report.free_examples),
    log:
        "<study>/logs/publish.log",
    localrule: True
    conda:
        ENV
    script:
        "../scripts/publish.py"


rule redraw_published:
    """Draw a published study's tables, figures and report again, with no model and no data."""
    log:
        "<study>/logs/redraw_published.log",
    localrule: True
    conda:
        ENV
    script:
        "../scripts/publish.py"
