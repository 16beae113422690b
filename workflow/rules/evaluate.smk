# Estimates, each with the bootstrap draws that give its interval. detect.smk makes those of the
# detectors, and pca.smk those of the principal components.


rule evaluate_victim:
    """Table 2: the victim's accuracy, or for a regression its correlation."""
    input:
        clean=ask(embed.clean_scored),
    output:
        estimates="<run>/estimates/victim.parquet",
    log:
        "<run_logs>/evaluate_victim.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(evaluate.performance),
        code=code("evaluate_victim"),
    script:
        "../scripts/evaluate_victim.py"


rule evaluate_attack:
    """Tables 3 and 5: how often an attack fools the victim, at each budget."""
    input:
        unpack(ask(attack.scored_pairs)),
        unpack(ask(attack.avoided)),
    output:
        estimates="<run>/estimates/impact/{attack}.parquet",
    log:
        "<run_logs>/evaluate_attack/{attack}.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(evaluate.impact),
        code=code("evaluate_attack"),
    script:
        "../scripts/evaluate_attack.py"


rule evaluate_evasions:
    """How often an adaptive attack fools the victim and is not flagged."""
    input:
        evasions="<run>/evasions/{attack}/{detector}.parquet",
    output:
        estimates="<run>/estimates/evasion/{attack}/{detector}.parquet",
    log:
        "<run_logs>/evaluate_evasions/{attack}-{detector}.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings(evaluate.evasions),
        code=code("evaluate_evasions"),
    script:
        "../scripts/evaluate_evasions.py"


rule evaluate_matched:
    """The residue detector on PGD, at the fooling rates of the discrete attack."""
    input:
        unpack(ask(attack.fitting_pairs)),
        unpack(ask(attack.scored_pairs)),
        clean_train=ask(embed.clean_train),
        learned="<run>/matched/{attack}.json",
    output:
        estimates="<run>/analyses/matched/{attack}.parquet",
    log:
        "<run_logs>/evaluate_matched/{attack}.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(evaluate.probe),
        code=code("evaluate_matched"),
    script:
        "../scripts/evaluate_matched.py"


rule evaluate_reduced:
    """For the ladder: fit a probe on 100 principal components of one split, and avoid it."""
    input:
        unpack(ask(evaluate.reduced_pairs)),
        inputs="<task>/inputs.parquet",
        victim="<run>/victim",
        wordnet=ask(download.wordnet),
        clean=ask(embed.clean_scored),
        clean_train=ask(embed.clean_train),
    output:
        estimates="<run>/analyses/reduced/{attack}/{split}.parquet",
    log:
        "<run_logs>/evaluate_reduced/{attack}-{split}.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(evaluate.reduced),
        code=code("evaluate_reduced"),
    script:
        "../scripts/evaluate_reduced.py"


rule evaluate_transfer:
    """The residue detector of each attack and budget, scored on every other."""
    input:
        unpack(ask(evaluate.transferred)),
    output:
        estimates="<run>/analyses/transfer.parquet",
    log:
        "<run_logs>/evaluate_transfer.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(evaluate.transfer),
        code=code("evaluate_transfer"),
    script:
        "../scripts/evaluate_transfer.py"


rule evaluate_validity:
    """Whether each attack keeps the meaning of a text."""
    input:
        unpack(ask(evaluate.readers)),
        unpack(ask(evaluate.edited_pairs)),
        victim="<run>/victim",
    output:
        estimates="<run>/analyses/validity.parquet",
    log:
        "<run_logs>/evaluate_validity.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(evaluate.validity),
        code=code("evaluate_validity"),
    script:
        "../scripts/evaluate_validity.py"


rule flag_harmless:
    """How many harmless swaps of synonyms a detector of the main attack flags."""
    input:
        unpack(ask(evaluate.harmless_set)),
        fitted=ask(detect.main_defence),
    output:
        estimates="<run>/analyses/harmless/{detector}.parquet",
    log:
        "<run_logs>/flag_harmless/{detector}.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(evaluate.harmless),
        code=code("flag_harmless"),
    script:
        "../scripts/flag_harmless.py"


rule trace_learning:
    """A detector's AUROC against the number of pairs that it is fitted on."""
    input:
        unpack(ask(pca.main_fitting_pairs)),
        unpack(ask(pca.main_scored_pairs)),
        clean_train=ask(embed.clean_train),
    output:
        curves="<run>/curves/learning/{detector}.parquet",
    log:
        "<run_logs>/trace_learning/{detector}.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(evaluate.learning),
        code=code("trace_learning"),
    script:
        "../scripts/trace_learning.py"
