PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BENCH_VICTIMS := $(foreach task,twitter imdb,results/bench/work/$(task)/seed-0/estimates/victim.parquet)
UV_COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: run test test-slurm bench lint install pins

run: install
	$(BIN)/snakemake --cores all $(ARGS)
	@$(if $(ARGS),,echo "Open results/quickstart/report.html in a browser.")

# Two files at a time: a workflow test leaves a core idle whenever Snakemake plans.
test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
test-slurm: install
	tests/slurm/run $(BIN)/pytest tests/slurm/on_slurm.py $(ARGS)

# ARGS goes to Snakemake, which trains the victims first: ARGS="--config data_dir=DIR".
bench: install
	$(BIN)/snakemake --cores all $(BENCH_VICTIMS) --configfile benchmarks/victims.yaml $(ARGS)
	$(BIN)/python benchmarks/speed.py $(CASES)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

install: $(VENV)/installed

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Residue needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

$(VENV)/installed: $(BIN)/uv pyproject.toml envs/core.txt envs/dev.txt
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r envs/core.txt -r envs/dev.txt -e '.[study]'
	touch $@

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
	sed 's/core.txt/textattack.txt/; /- pip:$$/q' envs/core.yaml > envs/textattack.yaml
	sed 's/^/      - /' envs/textattack.txt >> envs/textattack.yaml
