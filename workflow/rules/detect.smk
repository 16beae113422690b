# Fit each detector on attacks of training texts, and score the others.


include: "../functions/detect.smk"


rule measure_clean:
    input:
        unpack(instruments),
        unpack(measured_originals),
        unpack(mix_fit),
    output:
        measures=CLEAN_MEASURES,
        record=RUN / "records/measure_clean/{detector}-{origin}.json",
    log:
        LOGS / "measure_clean/{detector}-{origin}.log",
    conda:
        CORE_ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        code=measuring_code("measure"),
        victim=victim_class,
        detector=detector_params,
        tuning=tuning_size,
    script:
        "../scripts/measure.py"


rule measure_attacked:
    input:
        unpack(instruments),
        unpack(measured_originals),
        unpack(mix_fit),
        attacked=measured_attacks,
    output:
        measures=ATTACK_MEASURES,
        record=RUN / "records/measure_attacked/{detector}-{attack}.json",
    log:
        LOGS / "measure_attacked/{detector}-{attack}.log",
    wildcard_constraints:
        attack=attack_names("engine", "textattack", "log"),
    conda:
        CORE_ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        code=measuring_code("measure"),
        victim=victim_class,
        detector=detector_params,
        tuning=tuning_size,
        budgets=detected_budgets,
    script:
        "../scripts/measure.py"


# It makes the perturbations again, so that a change to a detector re-runs no attack's own job.
rule measure_perturbed:
    input:
        unpack(instruments),
        unpack(measured_originals),
        attacked=measured_attacks,
        learned=learned_file,
    output:
        measures=ATTACK_MEASURES,
        record=RUN / "records/measure_perturbed/{detector}-{attack}.json",
    log:
        LOGS / "measure_perturbed/{detector}-{attack}.log",
    wildcard_constraints:
        attack=attack_names("perturbation"),
    conda:
        CORE_ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        code=measuring_code("measure_perturbed"),
        victim=victim_class,
        detector=detector_params,
        attack=attack_params,
        tuning=tuning_size,
        budgets=detected_budgets,
        precision=STUDY.search_precision,
    script:
        "../scripts/measure_perturbed.py"


rule fit_detector:
    input:
        unpack(detection_inputs),
    output:
        fitted=directory(DETECTION / "fitted"),
        scores=DETECTION / "scores.parquet",
        record=RUN / "records/fit_detector/{attack}-{detector}.json",
    log:
        LOGS / "fit_detector/{attack}-{detector}.log",
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=lambda wildcards: code("fit_detector", detector_params(wildcards)),
        detector=detector_params,
        budgets=detected_budgets,
    script:
        "../scripts/fit_detector.py"
