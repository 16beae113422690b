# Detectors. Each is fitted on pairs of a training input and its attack, and scored on such pairs of
# test inputs. The paper's own is `residue`, a linear probe on the sentence embedding.


rule fit_detector:
    """Fit a detector on attacks of training inputs, at each budget, and again on resamples."""
    input:
        unpack(ask(detect.fitting_set)),
        clean_train=ask(embed.clean_train),
        mix_fit=ask(detect.mix_fit),
    output:
        fits=directory("<run>/fits/{attack}/{detector}"),
    log:
        "<run_logs>/fit_detector/{attack}-{detector}.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(detect.fitting),
        code=code("fit_detector"),
    script:
        "../scripts/fit_detector.py"


rule score_detector:
    """Tables 4 and 7: score test inputs and their attacks, and see how well they separate."""
    input:
        unpack(ask(detect.scored_set)),
        fits="<run>/fits/{attack}/{detector}",
    output:
        scores="<run>/scores/{attack}/{detector}.parquet",
        estimates="<run>/estimates/detection/{attack}/{detector}.parquet",
    log:
        "<run_logs>/score_detector/{attack}-{detector}.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(detect.judging),
        code=code("score_detector"),
    script:
        "../scripts/score_detector.py"


# Some detectors run a model on each input, as perplexity does. What they measure is stored first.
# One that tunes a setting is fitted before it measures the scored attacks, at only the chosen ones.


rule measure_clean:
    """Measure one block of inputs that were not attacked."""
    input:
        unpack(ask(detect.instruments)),
        inputs="<task>/inputs.parquet",
        victim="<run>/victim",
        originals=ask(embed.rows),
        stored=ask(stored.measures),
        mix_fit=ask(detect.mix_fit),
    output:
        measures="<run>/measures/{detector}/clean/{origin}/{split}-{block}.parquet",
    log:
        "<run_logs>/measure_clean/{detector}-{origin}-{split}-{block}.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(detect.measuring),
        code=code("measure_clean"),
    script:
        "../scripts/measure_clean.py"


rule measure_attacked:
    """Measure one block of attacked texts."""
    input:
        unpack(ask(detect.instruments)),
        inputs="<task>/inputs.parquet",
        victim="<run>/victim",
        originals=ask(detect.originals),
        attacked=ask(detect.attacked_block),
        clean_measures=ask(detect.measured_originals),
        fits=ask(detect.choosing_fits),
        stored=ask(stored.measures),
        mix_fit=ask(detect.mix_fit),
    output:
        measures="<run>/measures/{detector}/attacks/{attack}/{split}-{block}.parquet",
    log:
        "<run_logs>/measure_attacked/{detector}-{attack}-{split}-{block}.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(detect.measuring_attacks),
        code=code("measure_attacked"),
    script:
        "../scripts/measure_attacked.py"


rule measure_perturbed:
    """Measure one block of perturbed tensors.

    They are too big to store, so it makes them again.
    """
    input:
        unpack(ask(detect.instruments)),
        inputs="<task>/inputs.parquet",
        victim="<run>/victim",
        learned=ask(attack.learned),
        mix_fit=ask(detect.mix_fit),
    output:
        measures="<run>/measures/{detector}/perturbations/{attack}/{split}-{block}.parquet",
    log:
        "<run_logs>/measure_perturbed/{detector}-{attack}-{split}-{block}.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(detect.measuring_perturbations),
        code=code("measure_perturbed"),
    script:
        "../scripts/measure_perturbed.py"


# Some detectors are fitted only once, on a mix of several attacks and of harmless swaps.


rule make_mix:
    """Draw the mix from the attacks of training texts."""
    input:
        unpack(ask(detect.mixed_pairs)),
        clean_train=ask(embed.clean_train),
    output:
        examples="<run>/mix/examples.parquet",
        features="<run>/mix/examples.safetensors",
    log:
        "<run_logs>/make_mix.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(detect.mixing),
        code=code("make_mix"),
    script:
        "../scripts/make_mix.py"


rule fit_on_mix:
    """Fit a detector on the mix."""
    input:
        unpack(ask(detect.instruments)),
        inputs="<task>/inputs.parquet",
        victim="<run>/victim",
        examples="<run>/mix/examples.parquet",
        features="<run>/mix/examples.safetensors",
        clean_train=ask(embed.clean_train),
    output:
        fitted=directory("<run>/mix/fitted/{detector}"),
    log:
        "<run_logs>/fit_on_mix/{detector}.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(detect.measuring),
        code=code("fit_on_mix"),
    script:
        "../scripts/fit_on_mix.py"


# A detector as an attacker meets it.


rule fit_defence:
    """Fit a detector at an attack's headline budget.

    It is a rule of its own so that a change to how detectors are judged runs no attack again.
    """
    input:
        unpack(ask(detect.fitting_set)),
        clean_train=ask(embed.clean_train),
        mix_fit=ask(detect.mix_fit),
    output:
        fitted=directory("<run>/defences/{attack}/{detector}"),
    log:
        "<run_logs>/fit_defence/{attack}-{detector}.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(detect.defending),
        code=code("fit_defence"),
    script:
        "../scripts/fit_defence.py"


rule evade_detector:
    """For NAME_adaptive: search for edits that fool the victim and also pass the detector."""
    input:
        unpack(ask(detect.instruments)),
        unpack(ask(detect.evaded)),
        inputs="<task>/inputs.parquet",
        victim="<run>/victim",
        fitted=ask(detect.defence),
    output:
        evasions="<run>/evasions/{attack}/{detector}.parquet",
    log:
        "<run_logs>/evade_detector/{attack}-{detector}.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(detect.evading),
        code=code("evade_detector"),
    script:
        "../scripts/evade_detector.py"


rule time_detector:
    """What a detector costs for each text, beside a plain prediction."""
    input:
        unpack(ask(detect.instruments)),
        inputs="<task>/inputs.parquet",
        victim="<run>/victim",
        fitted=ask(detect.main_defence),
    output:
        cost="<run>/costs/{detector}.json",
    log:
        "<run_logs>/time_detector/{detector}.log",
    conda:
        ENV
    threads: TRAINING_THREADS  # So that no other model's job slows it.
    resources:
        **MODEL_JOB,
    params:
        settings=settings(detect.timing),
        code=code("time_detector"),
    script:
        "../scripts/time_detector.py"
