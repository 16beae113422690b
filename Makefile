PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# PyTorch's build, such as cpu or cu126. Empty is the default one. An environment keeps its own.
INSTALLED_TORCH := $(shell cat $(VENV)/installed 2> /dev/null)
TORCH ?= $(or $(UV_TORCH_BACKEND),$(INSTALLED_TORCH))
unexport UV_TORCH_BACKEND
UV_COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: run test test-hub test-slurm bench bench-gpu lint install pins

run: install
	@$(BIN)/residue run $(ARGS)

# Two files at a time: a workflow test leaves a core idle whenever Snakemake plans.
# tests/conftest.py gives their order.
test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

test-hub: install
	$(BIN)/pytest -rs tests/hub/pinned_revisions.py $(ARGS)

# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
test-slurm: install
	tests/slurm/run $(BIN)/pytest tests/slurm/ended_jobs.py tests/slurm/on_slurm.py $(ARGS)

# DATA is a folder of datasets and word lists to read in place of downloads, as `data_dir` is.
# ARGS goes to Snakemake, which first trains a victim.
bench: install
	$(BIN)/snakemake --cores all results/bench/work/twitter/seed-0/victim \
		results/bench/work/imdb/inputs.parquet --configfile benchmarks/victims.yaml \
		$(if $(DATA),--config data_dir=$(DATA)) $(ARGS)
	$(BIN)/python benchmarks/speed.py $(if $(DATA),--data-dir $(DATA))
	$(BIN)/python benchmarks/interfaces.py

bench-gpu: install
	rm -rf results/bench/gpu
	$(BIN)/python benchmarks/gpu_checks.py results/bench/gpu
	$(BIN)/python benchmarks/gpu_speed.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

install: $(VENV)/installed

$(BIN)/uv:
	@$(PYTHON) envs/check_platform.py
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

# Two builds' libraries share file names, so a change of build replaces all that is installed.
ifneq ($(TORCH),$(INSTALLED_TORCH))
.PHONY: $(VENV)/installed
REPLACE := --exact --reinstall
endif

# Another build than the default brings its own CUDA, or none.
$(VENV)/installed: $(BIN)/uv pyproject.toml envs/core.txt envs/dev.txt
	cat envs/core.txt envs/dev.txt $(if $(TORCH),| grep -vE '^(nvidia-|cuda-|triton)') \
		| $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r - -e '.[study]' \
		$(REPLACE) $(if $(TORCH),--torch-backend $(TORCH))
	echo $(TORCH) > $@

# Writes to list 1 what sources 3 add to list 2. uv keeps only the pins that it finds in its output file.
define pin_extras
cp $(1) $(VENV)/pins.txt
$(UV_COMPILE) $(ARGS) $(3) -c $(2) -o $(VENV)/pins.txt
grep -vxFf $(2) $(VENV)/pins.txt > $(1)
endef

# After a change to pyproject.toml; ARGS=--upgrade moves to the newest releases. The conda file
# repeats the list because Snakemake copies it elsewhere, where `-r core.txt` finds nothing.
pins: $(BIN)/uv
	$(UV_COMPILE) $(ARGS) pyproject.toml --extra study -o envs/core.txt
	$(call pin_extras,envs/dev.txt,envs/core.txt,pyproject.toml --all-extras)
	printf '%s\n' '# Written by `make pins` from core.txt.' 'channels: [conda-forge]' 'dependencies:' \
		'  - python=3.11' '  - pip' '  - pip:' > envs/core.yaml
	sed 's/^/      - /' envs/core.txt >> envs/core.yaml
	grep -E '^(torch|triton|nvidia-|cuda-|nltk|numpy|pandas|pyarrow|pydantic)' envs/core.txt \
		| $(UV_COMPILE) $(ARGS) envs/textattack.in -c - -o envs/textattack.txt
	$(call pin_extras,envs/tensorflow.txt,envs/textattack.txt,envs/textattack.in envs/tensorflow.in)
