# WordNet comes from an installed package, or from `wordnet_dir`.

WORDNET = "resources/wordnet/" + (
    download_key("own", STUDY.wordnet_dir) if STUDY.wordnet_dir else "3.0"
)


rule prepare_wordnet:
    input:
        source=(
            sorted(filter(Path.is_file, STUDY.wordnet_dir.iterdir())) if STUDY.wordnet_dir else []
        ),
    output:
        wordnet=directory(WORDNET),
    log:
        "resources/logs/prepare_wordnet.log",
    localrule: True
    conda:
        CORE_ENV
    script:
        "../scripts/prepare_wordnet.py"


rule make_glosses:
    input:
        wordnet=WORDNET,
    output:
        train=f"{WORDNET}-glosses/train.parquet",
        test=f"{WORDNET}-glosses/test.parquet",
    log:
        "resources/logs/make_glosses.log",
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("make_glosses"),
    script:
        "../scripts/make_glosses.py"
