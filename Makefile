# Each target sets up the virtual environment that it needs.
PYTHON ?= python3

.PHONY: demo test test-oldest benchmark studies

demo: .venv-demo/ready
	mkdir -p build
	.venv-demo/bin/coverset fit examples/life_test.csv --report build/demo.html

test: .venv-test/ready
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	.venv-test/bin/mypy
	.venv-test/bin/lint-imports
	OMP_NUM_THREADS=1 .venv-test/bin/pytest -q -n auto --dist worksteal

# The tests that lean most on other packages, with each at its lower bound in pyproject.toml.
# The oldest matplotlib calls pyparsing by names that have since been deprecated.
test-oldest: .venv-oldest/ready
	OMP_NUM_THREADS=1 .venv-oldest/bin/pytest -q tests/cli tests/files tests/present \
		tests/models/regression tests/models/test_one_sample.py \
		-W ignore::pyparsing.warnings.PyparsingDeprecationWarning

benchmark: .venv-peers/ready
	.venv-peers/bin/python -m benchmarks.own_speed
	.venv-peers/bin/python -m benchmarks.function_speed
	.venv-peers/bin/python -m benchmarks.model_speed
	.venv-peers/bin/python -m benchmarks

studies: .venv-demo/ready
	.venv-demo/bin/python -m benchmarks.exact_coverage
	.venv-demo/bin/python -m benchmarks.coverage_table
	.venv-demo/bin/python -m benchmarks.coverage_others
	.venv-demo/bin/python -m benchmarks.switch
	.venv-demo/bin/python -m benchmarks.rounded_coverage
	.venv-demo/bin/python -m benchmarks.gamma_coverage
	.venv-demo/bin/python -m benchmarks.growth_coverage
	.venv-demo/bin/python -m benchmarks.own_coverage
	.venv-demo/bin/python -m benchmarks.function_coverage
	.venv-demo/bin/python -m benchmarks.model_coverage
	.venv-demo/bin/python -m benchmarks.scipy_sweep
	.venv-demo/bin/python -m benchmarks.hpd_sweep

.venv-test/ready: EXTRA = [test]
.venv-peers/ready: EXTRA = [peers]
.venv-oldest/ready: EXTRA = [test]
.venv-oldest/ready: PINS = $(shell $(PYTHON) -c 'import tomllib; \
	project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	print(*(need.replace(">=", "==") for need in project["dependencies"]))')
.venv-%/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --editable ".$(EXTRA)" $(PINS)
	touch $@
