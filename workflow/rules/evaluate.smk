# From dumps and scores to estimates and curves, gathered into one part a task and seed.


include: "../functions/evaluate.smk"


rule evaluate_victim:
    input:
        inputs=INPUTS,
        clean=lambda wildcards: clean_dump(wildcards, STUDY.score_on),
    output:
        estimates=ESTIMATES / "victim.parquet",
        record=RUN / "records/evaluate_victim.json",
    log:
        LOGS / "evaluate_victim.log",
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("evaluate_victim"),
        top5=lambda wildcards: bool(task_of(wildcards).vgg),
        resamples=STUDY.resamples,
    script:
        "../scripts/evaluate_victim.py"


rule evaluate_attack:
    input:
        unpack(lambda wildcards: pair_dumps(wildcards, wildcards.attack, STUDY.score_on, "scored")),
        scores=detection_scores,
        avoided=avoided_detector,
    output:
        estimates=ESTIMATES / "attacks/{attack}.parquet",
        record=RUN / "records/evaluate_attack/{attack}.json",
    log:
        LOGS / "evaluate_attack/{attack}.log",
    wildcard_constraints:
        attack=attack_names("engine", "perturbation", "textattack", "log"),
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("evaluate_attack"),
        budgets=lambda wildcards: list(attack_of(wildcards).all_budgets),
        variant=lambda wildcards: variant_note(wildcards, wildcards.attack),
        detectors=attack_detectors,
        reference=PAPERS_DETECTOR,
        avoided=avoided_spec,
        resamples=STUDY.resamples,
    script:
        "../scripts/evaluate_attack.py"


rule evaluate_transfer:
    input:
        unpack(transfer_inputs),
    output:
        estimates=ESTIMATES / "transfer.parquet",
        record=RUN / "records/evaluate_transfer.json",
    log:
        LOGS / "evaluate_transfer.log",
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("evaluate_transfer"),
        budgets=all_budgets,
        variants=lambda wildcards: variant_notes(wildcards, all_budgets(wildcards)),
        origins=origins,
        name=PAPERS_DETECTOR,
        detector=STUDY.detector_spec(PAPERS_DETECTOR),
        resamples=STUDY.resamples,
    script:
        "../scripts/evaluate_transfer.py"


rule evaluate_sizes:
    input:
        unpack(lambda wildcards: scored_dumps(wildcards, sized_budgets(wildcards))),
        clean_train=lambda wildcards: clean_dump(wildcards, "train"),
        victim=VICTIM,
    output:
        estimates=ESTIMATES / "sizes.parquet",
        record=RUN / "records/evaluate_sizes.json",
    log:
        LOGS / "evaluate_sizes.log",
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("evaluate_sizes"),
        budgets=sized_budgets,
        variants=lambda wildcards: variant_notes(wildcards, sized_budgets(wildcards)),
        resamples=STUDY.resamples,
    script:
        "../scripts/evaluate_sizes.py"


rule trace_residue:
    input:
        unpack(
            lambda wildcards: pair_dumps(
                wildcards, task_of(wildcards).main_attack, STUDY.score_on, "scored"
            )
        ),
        clean_train=lambda wildcards: clean_dump(wildcards, "train"),
    output:
        curves=RUN / "curves/residue.parquet",
        record=RUN / "records/trace_residue.json",
    log:
        LOGS / "trace_residue.log",
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("trace_residue"),
        cell=main_attack,
        resamples=STUDY.resamples,
    script:
        "../scripts/trace_residue.py"


rule sweep_windows:
    input:
        unpack(lambda wildcards: trial_dumps(wildcards, task_of(wildcards).main_attack)),
        head=rules.dump_head.output.head,
    output:
        curves=RUN / "curves/windows.parquet",
        estimates=ESTIMATES / "windows.parquet",
        record=RUN / "records/sweep_windows.json",
    log:
        LOGS / "sweep_windows.log",
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("sweep_windows", STUDY.detector_spec(PAPERS_DETECTOR)),
        cell=main_attack,
        detector=STUDY.detector_spec(PAPERS_DETECTOR),
        window=STUDY.window.model_dump(),
        resamples=STUDY.resamples,
    script:
        "../scripts/sweep_windows.py"


rule gather_part:
    input:
        estimates=part_estimates,
        curves=part_curves,
        timings=lambda wildcards: detector_timings(wildcards),
        description=DESCRIPTION,
    output:
        estimates=PART / "estimates.parquet",
        curves=PART / "curves.parquet",
        provenance=PART / "provenance.json",
    log:
        LOGS / "gather_part.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        code=code("gather_part"),
        config=part_config,
        records=lambda wildcards: in_run([TASK / "records", RUN / "records"], wildcards),
        shards=lambda wildcards: {
            attack: task_of(wildcards).sample_of(attack).shards
            for attack in run_attacks(wildcards)
        },
    script:
        "../scripts/gather_part.py"
