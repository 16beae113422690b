# One set of examples from several attacks and budgets, and the detectors that are fitted on it.


rule make_mix:
    input:
        unpack(mix_inputs),
    output:
        examples=f"{MIX}.parquet",
        features=f"{MIX}.safetensors",
        record=RUN / "records/make_mix.json",
    log:
        LOGS / "make_mix.log",
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("make_mix"),
        budgets=mix_budgets,
        harmless=HARMLESS,
        texts=lambda wildcards: task_of(wildcards).mix.texts,
    script:
        "../scripts/make_mix.py"


rule fit_on_mix:
    input:
        unpack(instruments),
        examples=rules.make_mix.output.examples,
        features=rules.make_mix.output.features,
        clean_train=lambda wildcards: clean_dump(wildcards, "train"),
    output:
        fitted=directory(MIX_FIT),
        record=RUN / "records/fit_on_mix/{detector}.json",
    log:
        LOGS / "fit_on_mix/{detector}.log",
    conda:
        CORE_ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        code=measuring_code("fit_on_mix"),
        victim=victim_class,
        detector=detector_params,
    script:
        "../scripts/fit_on_mix.py"
