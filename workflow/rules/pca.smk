# Where the residue lies. Each rule here projects attacks onto the principal components of the clean
# training texts' embeddings. No file holds those: each rule computes them from `clean_train`.


rule trace_residue:
    """Figure 1: the mean size of each component, before and after the main attack."""
    input:
        unpack(ask(pca.main_scored_pairs)),
        clean_train=ask(embed.clean_train),
    output:
        curves="<run>/curves/residue.parquet",
    log:
        "<run_logs>/trace_residue.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(pca.main_cell),
        code=code("trace_residue"),
    script:
        "../scripts/trace_residue.py"


rule sweep_windows:
    """Figure 2: keep one window of components at a time.

    In each, measure the victim's accuracy and fit a residue detector of its own.
    """
    input:
        unpack(ask(pca.main_fitting_pairs)),
        unpack(ask(pca.main_scored_pairs)),
        clean_train=ask(embed.clean_train),
        head="<run>/head.safetensors",
    output:
        curves="<run>/curves/windows.parquet",
        estimates="<run>/analyses/windows.parquet",
    log:
        "<run_logs>/sweep_windows.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(pca.windows),
        code=code("sweep_windows"),
    script:
        "../scripts/sweep_windows.py"


rule compare_subspaces:
    """Whether the central components show an attack better than others of the same number."""
    input:
        unpack(ask(pca.main_fitting_pairs)),
        unpack(ask(pca.main_scored_pairs)),
        clean_train=ask(embed.clean_train),
    output:
        estimates="<run>/analyses/subspaces.parquet",
    log:
        "<run_logs>/compare_subspaces.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(pca.subspaces),
        code=code("compare_subspaces"),
    script:
        "../scripts/compare_subspaces.py"


rule evaluate_sizes:
    """Table 6: how far discrete and continuous attacks move the input and the components."""
    input:
        unpack(ask(pca.sized_pairs)),
        clean_train=ask(embed.clean_train),
        victim="<run>/victim",
    output:
        estimates="<run>/analyses/sizes.parquet",
    log:
        "<run_logs>/evaluate_sizes.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(pca.sizes),
        code=code("evaluate_sizes"),
    script:
        "../scripts/evaluate_sizes.py"
