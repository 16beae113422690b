# One Snakemake rule for each rule of the plan, under the same name, and one for each view.

for kind, jobs in PLAN.jobs.items():
    planned = Lookup(kind, jobs)

    rule:
        name:
            kind.name
        input:
            unpack(planned.inputs),
        output:
            **planned.outputs(),
        log:
            planned.log,
        wildcard_constraints:
            **planned.constraints(),
        localrule: kind.place == "local"
        conda:
            str(Path(workflow.basedir, "envs/core.yaml"))
        threads: THREADS[kind.place]
        resources:
            **REQUESTS[kind.place],
        params:
            settings=planned.settings,
            code=planned.code,
            script=planned.script.stem,
        script:
            "../scripts/{params.script}.py"


for view, job in PLAN.views.items():

    rule:
        name:
            view
        input:
            [job[name].path for name in job.rule.outputs],
