# Attacks. One job attacks one block of a split at every budget: each N, the most words to change, or
# each epsilon. A search to N words passes through every smaller N, so one search serves them all.
#
# Each job writes `examples`, with a row for each input and budget. attack_texts and perturb_inputs
# also dump the embeddings of those rows, as `features`. For run_recipe and cut_log, embed.smk does.
# With `start_from`, a job attacks only those of its inputs that have no `stored` attack.
#
# An attack NAME has up to three other forms:
#
#     NAME_avoiding  Table 5's: it discards each edit that the fitted residue detector flags
#     NAME_adaptive  it searches against a detector's score, in evade_detector of detect.smk
#     NAME_matched   PGD, at the epsilons at which it fools as many as the discrete attack


rule attack_texts:
    """The discrete attacks: edit up to N words of each text, so that the victim errs.

    TextFooler and BAE are among them, and have no limit on N unless they are given one.
    Its aids are WordNet, any models that it consults, and for NAME_avoiding the detector in
    <run>/defences/NAME/residue.
    """
    input:
        unpack(ask(attack.aids)),
        inputs="<task>/inputs.parquet",
        victim="<run>/victim",
        learned=ask(attack.learned),
        stored=ask(stored.attacks),
    output:
        examples="<run>/attacks/{attack}/{split}-{block}.parquet",
        features="<run>/attacks/{attack}/{split}-{block}.safetensors",
    log:
        "<run_logs>/attack_texts/{attack}-{split}-{block}.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(attack.search),
        code=code("attack_texts"),
    script:
        "../scripts/attack_texts.py"


rule perturb_inputs:
    """Attacks on a tensor: continuous PGD on token embeddings or pixels, and swaps of pixels."""
    input:
        inputs="<task>/inputs.parquet",
        victim="<run>/victim",
        learned=ask(attack.learned),
        stored=ask(stored.attacks),
    output:
        examples="<run>/perturbations/{attack}/{split}-{block}.parquet",
        features="<run>/perturbations/{attack}/{split}-{block}.safetensors",
    log:
        "<run_logs>/perturb_inputs/{attack}-{split}-{block}.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(attack.search),
        code=code("perturb_inputs"),
    script:
        "../scripts/perturb_inputs.py"


rule learn_attack:
    """What an attack must first find on training inputs: a universal phrase, or PGD's step.

    What is `stored` is taken as it is, so that new inputs meet the same attack as the stored ones.
    """
    input:
        unpack(ask(attack.aids)),
        inputs="<task>/inputs.parquet",
        victim="<run>/victim",
        stored=ask(stored.learned),
    output:
        learned="<run>/learned/{attack}.json",
    log:
        "<run_logs>/learn_attack/{attack}.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(attack.search),
        code=code("learn_attack"),
    script:
        "../scripts/learn_attack.py"


rule match_strength:
    """For NAME_matched: the epsilons at which PGD fools as many as the discrete attack does."""
    input:
        unpack(ask(attack.discrete_pairs)),
        inputs="<task>/inputs.parquet",
        victim="<run>/victim",
        clean_train=ask(embed.clean_train),
    output:
        learned="<run>/matched/{attack}.json",
    log:
        "<run_logs>/match_strength/{attack}.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(attack.matching),
        code=code("match_strength"),
    script:
        "../scripts/match_strength.py"


rule run_recipe:
    """One of TextAttack's recipes as it ships, run in TextAttack's own environment."""
    input:
        unpack(ask(download.recipe_files)),
        inputs="<task>/inputs.parquet",
        victim="<run>/victim",
        cache=ask(download.recipe_cache),
        stored=ask(stored.attacks),
    output:
        examples="<run>/recipes/{attack}/{split}-{block}.parquet",
    log:
        "<run_logs>/run_recipe/{attack}-{split}-{block}.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(attack.search),
        code=code("run_recipe"),
    script:
        "../scripts/run_recipe.py"


rule cut_log:
    """One block of the attacks in an imported log."""
    input:
        inputs="<task>/imported/{attack}/inputs.parquet",
        examples="<task>/imported/{attack}/examples.parquet",
    output:
        examples="<run>/logged/{attack}/{split}-{block}.parquet",
    log:
        "<run_logs>/cut_log/{attack}-{split}-{block}.log",
    localrule: True
    conda:
        ENV
    params:
        code=code("cut_log"),
    script:
        "../scripts/cut_log.py"
