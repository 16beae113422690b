# The comparison of discrete and continuous attacks on images (Table 7). It takes two tasks on the
# same dataset, each with its own victim:
#
#     continuous   the images as they are, under PGD on the pixels (the attack pixel_pgd)
#     discrete     the images quantised to a few levels, under swaps of pixels (pixel_substitution)
#
# From the victim on, both go through the rules that texts do: perturb_inputs in attack.smk,
# dump_clean in embed.smk, and the detectors of detect.smk. The target table7 sets them side by side.


rule make_digits:
    """The quickstart's images: scikit-learn's digits, enlarged."""
    output:
        train="<resources>/digits/train.parquet",
        test="<resources>/digits/test.parquet",
    log:
        "<resources>/logs/make_digits.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        code=code("make_digits"),
    script:
        "../scripts/make_digits.py"


rule prepare_images:
    """Shuffle the images and set `dev` aside. For the discrete task, quantise them."""
    input:
        unpack(ask(data.dataset)),
    output:
        inputs="<task>/inputs.parquet",
        description="<task>/inputs.json",
    log:
        "<task_logs>/prepare_images.log",
    wildcard_constraints:
        task=tasks(lambda task: task.vgg),
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(images.preparation),
        code=code("prepare_images"),
    script:
        "../scripts/prepare_images.py"


rule train_vgg:
    """Train the VGG-16 that the attacks aim at."""
    input:
        inputs="<task>/inputs.parquet",
        description="<task>/inputs.json",
        weights=ask(images.weights),
    output:
        victim=directory("<run>/victim"),
    log:
        "<run_logs>/train_vgg.log",
    wildcard_constraints:
        task=tasks(lambda task: task.vgg),
    conda:
        ENV
    threads: TRAINING_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(images.training),
        code=code("train_vgg"),
    script:
        "../scripts/train_vgg.py"


# The same under another seed, for the ensemble that the detector `uncertainty` can use.
use rule train_vgg as train_vgg_peer with:
    output:
        victim=directory("<run>/peers/{member}"),
    log:
        "<run_logs>/train_vgg_peer/{member}.log",


rule preview_images:
    """A few images under each attack, for the report."""
    input:
        unpack(ask(images.learned)),
        inputs="<task>/inputs.parquet",
        description="<task>/inputs.json",
        victim="<run>/victim",
    output:
        previews="<run>/previews.json",
    log:
        "<run_logs>/preview_images.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(images.previewing),
        code=code("preview_images"),
    script:
        "../scripts/preview_images.py"
