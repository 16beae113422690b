# What the leaderboard asks of a fitted detector beyond its scores: how it stands up to an attacker
# who knows it, how many harmless swaps it flags, and what it costs.


include: "../functions/leaderboard.smk"


rule evade_detector:
    input:
        unpack(instruments),
        unpack(defence),
        unpack(plain_inputs),
    output:
        evasions=EVASIONS,
        record=RUN / "records/evade_detector/{attack}-{detector}.json",
    log:
        LOGS / "evade_detector/{attack}-{detector}.log",
    conda:
        CORE_ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        code=lambda wildcards: code(
            "evade_detector", attack_params(wildcards), detector_params(wildcards)
        ),
        victim=victim_class,
        attack=attack_params,
        detector=detector_params,
        weights=lambda wildcards: task_of(wildcards).adaptive.weights,
        texts=lambda wildcards: task_of(wildcards).adaptive.texts,
        precision=STUDY.search_precision,
    script:
        "../scripts/evade_detector.py"


rule evaluate_evasions:
    input:
        evasions,
    output:
        estimates=ESTIMATES / "attacks/{attack}.parquet",
    log:
        LOGS / "evaluate_evasions/{attack}.log",
    wildcard_constraints:
        attack=rf"\w+{ADAPTIVE}",
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("evaluate_evasions"),
        detectors=evaded_detectors,
        budget=defended_budget,
        resamples=STUDY.resamples,
    script:
        "../scripts/evaluate_evasions.py"


rule flag_harmless:
    input:
        unpack(harmless_inputs),
        unpack(defence),
    output:
        estimates=ESTIMATES / "harmless/{detector}.parquet",
    log:
        LOGS / "flag_harmless/{detector}.log",
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=lambda wildcards: code("flag_harmless", detector_params(wildcards)),
        detector=detector_params,
        cell=main_attack,
        swaps=lambda wildcards: task_of(wildcards).headline_budget(HARMLESS),
        resamples=STUDY.resamples,
    script:
        "../scripts/flag_harmless.py"


rule time_detector:
    input:
        unpack(instruments),
        unpack(defence),
    output:
        record=RUN / "records/time_detector/{detector}.json",
    log:
        LOGS / "time_detector/{detector}.log",
    conda:
        CORE_ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        code=measuring_code("time_detector"),
        victim=victim_class,
        detector=detector_params,
        budget=defended_budget,
        split=STUDY.score_on,
    script:
        "../scripts/time_detector.py"
