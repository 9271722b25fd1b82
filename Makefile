# Every target sets up what it needs, in .venv and .tools.
PYTHON ?= python3
MICROMAMBA ?= micromamba
KUBERNETES_VERSION := 1.34.3

BIN := .venv/bin
CONTROL_PLANE := .tools/kubernetes
CONTROL_PLANE_STAMP := $(CONTROL_PLANE)/.$(KUBERNETES_VERSION)

.PHONY: help demo test test-live lint format clean

help: ## List the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / { printf "make %-10s %s\n", $$1, $$2 }' Makefile

# Status 1 says that pods are pending, which is the demo's point. Python also exits
# with 1 when it cannot start the program, so --version rules that out first.
demo: .venv/.installed ## Explain the pending pods of the demo cluster
	@$(BIN)/kschedctl --version >/dev/null
	$(BIN)/kschedctl explain --demo -A || test $$? -eq 1

test: .venv/.installed-dev ## Run the tests that need no control plane
	$(BIN)/pytest -q --ignore=tests/live

# KSCHEDCTL_TEST_BIN names a folder that already holds etcd and the kube-* programs.
test-live: .venv/.installed-dev $(if $(KSCHEDCTL_TEST_BIN),,$(CONTROL_PLANE_STAMP)) ## Test against a real kube-scheduler
	$(BIN)/pytest -q tests/live

lint: .venv/.installed-dev ## Check style, types and the layering of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.installed-dev ## Format the code and sort its imports
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .

clean: ## Remove all that the other targets installed
	rm -rf .venv .tools .*_cache

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "kschedctl needs Python 3.11 or later: name one with PYTHON=python3.11" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch .venv/.installed $@

$(CONTROL_PLANE_STAMP):
	@command -v $(MICROMAMBA) >/dev/null || { echo "Install micromamba, or set KSCHEDCTL_TEST_BIN to" \
		"a folder with etcd and Kubernetes $(KUBERNETES_VERSION)'s programs" >&2; exit 1; }
	rm -rf $(CONTROL_PLANE)
	$(MICROMAMBA) create --quiet --yes --prefix "$(CURDIR)/$(CONTROL_PLANE)" --channel conda-forge \
		etcd kubernetes-server=$(KUBERNETES_VERSION) kubernetes-client=$(KUBERNETES_VERSION)
	@touch $@
