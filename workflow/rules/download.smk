# Downloads, which all studies share. No other rule uses the network, and these run where Snakemake
# was started, since compute nodes are often offline. A key differs whenever the content would.


rule download_dataset:
    """One of the paper's datasets, from the Hugging Face hub at a pinned revision."""
    output:
        train="<resources>/datasets/{key}/train.parquet",
        test="<resources>/datasets/{key}/test.parquet",
        source="<resources>/datasets/{key}/source.json",
    log:
        "<resources>/logs/download_dataset/{key}.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings(download.dataset_source),
    script:
        "../scripts/download_dataset.py"


rule download_nict_jle:
    """The corpus of learners' speech that stands in for the paper's private L-Bus."""
    output:
        train="<resources>/nict_jle/{key}/train.parquet",
        test="<resources>/nict_jle/{key}/test.parquet",
        source="<resources>/nict_jle/{key}/source.json",
    log:
        "<resources>/logs/download_nict_jle/{key}.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings(download.dataset_source),
        code=code("download_nict_jle"),
    script:
        "../scripts/download_nict_jle.py"


rule download_model:
    """A pretrained model: one to fine-tune, or one that an attack or a detector consults."""
    output:
        model=directory("<resources>/models/{key}"),
    log:
        "<resources>/logs/download_model/{key}.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings(download.model_source),
    script:
        "../scripts/download_model.py"


rule download_neighbours:
    """TextFooler's table of each word's nearest neighbours."""
    output:
        words="<resources>/counter_fitted/counterfitted_neighbors.json",
    log:
        "<resources>/logs/download_neighbours.log",
    localrule: True
    conda:
        ENV
    script:
        "../scripts/download_neighbours.py"


rule download_nltk_data:
    """NLTK's tagger and stop words, for attacks that keep a word's part of speech."""
    output:
        words=directory("<resources>/nltk_data"),
    log:
        "<resources>/logs/download_nltk_data.log",
    localrule: True
    conda:
        ENV
    script:
        "../scripts/download_nltk_data.py"


rule build_environment:
    """An environment for TextAttack, which needs an older release of transformers."""
    output:
        folder=directory("<resources>/environments/{key}"),
    log:
        "<resources>/logs/build_environment/{key}.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings(download.environment_lists),
    script:
        "../scripts/build_environment.py"


rule fill_recipe_cache:
    """Whatever one of TextAttack's recipes would download for itself when it runs."""
    input:
        unpack(ask(download.cached_recipe_files)),
    output:
        cache=directory("<resources>/textattack/{key}"),
    log:
        "<resources>/logs/fill_recipe_cache/{key}.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings(download.cached_recipe),
    script:
        "../scripts/fill_recipe_cache.py"
