# Each target runs `agentlab`. The first one that you use also makes .venv.

PYTHON ?= python3
.DEFAULT_GOAL := help

ifneq ($(wildcard pyproject.toml),)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
AGENTLAB := $(BIN)/agentlab
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock
# uv is much faster than pip. `make UV=` uses pip all the same.
UV := $(if $(shell command -v uv 2>/dev/null),uv)
UV_INSTALL := $(UV) pip install --quiet --python .venv --constraint requirements.lock \
	$(if $(PYTHONDONTWRITEBYTECODE),--compile-bytecode)
INSTALL := $(if $(UV),$(UV_INSTALL),$(PIP_INSTALL))
# uv does not read pip's settings, so where those name a mirror, only pip may work.
install = $(if $(UV),$(UV_INSTALL) --editable $(1) ||) \
	{ { test -x $(BIN)/pip || $(PYTHON) -m venv .venv; } && $(PIP_INSTALL) --editable $(1); }
READY := .venv/installed
else
# A lab from `agentlab init` has no engine of its own, and uses the one that laid it out.
AGENTLAB := agentlab
-include .agentlab/program.mk
endif

# The words after these targets are arguments, as in `make check-step 3`, and are not targets themselves.
WITH_ARGUMENT := check-step check watch lesson hint reset solve replay trace trial drill new update verify extra
WITHOUT := help status submit evals grade interview course-file handout site gradescope
ifneq ($(filter $(firstword $(MAKECMDGOALS)),$(WITH_ARGUMENT)),)
WORDS := $(filter-out $(WITH_ARGUMENT) $(WITHOUT) test,$(MAKECMDGOALS))
$(WORDS): ; @:
endif

# Only the command line counts: WSL, for one, has a NAME in the environment.
typed = $(if $(filter command,$(origin $(1))),$(value $(1)))
# Values reach the shell through the environment, so that spaces, quotes and $ in them stay text.
export LAB_ARGUMENT := $(or $(call typed,N),$(call typed,NAME),$(call typed,FILE),$(call typed,DIR),$(call typed,HANDOUT),$(WORDS))
export LAB_SUBMISSIONS := $(value SUBMISSIONS)
SETTINGS := OUT COURSE GRADEBOOK COLUMN SEED JOBS MILESTONE REVIEW TIMES EARLIER
$(foreach name,$(SETTINGS),$(eval export LAB_$(name) := $$(call typed,$(name))))
unexport SUBMISSIONS $(SETTINGS) N NAME FILE DIR HANDOUT
flag = $(if $(LAB_$(1)),$(2)"$$LAB_$(1)")

.PHONY: $(WITH_ARGUMENT) $(WITHOUT) $(WORDS)

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
	@echo '  ARGS="..." passes more options on, as in: make check-step 3 ARGS=--debug'

check-step: $(READY) ## N: check one step, by number or name, as in `make check-step 3`
	@$(AGENTLAB) check "$$LAB_ARGUMENT" $(ARGS)

check: ## check every step
watch: ## check the current step on every save
status: ## show your progress, and what to do next
lesson: ## N: read a step's lesson
hint: ## N: get a step's next hint
reset: ## N: put a step's stubs back
solve: ## N: fill in a step from the answer key
replay: ## NAME: run a transcript through your agent
trace: ## FILE: draw a trace as a timeline
trial: ## put your whole agent to work for a day, and see how it does
drill: ## N: find a bug that is planted in a copy of your own code
submit: ## write the zip to hand in
evals: ## score your agent with the scorer that you wrote in step 29
update: ## FILE: take a newer handout, and keep your code
new: ## DIR: start a project of your own from your agent
verify: ## check that the course itself is sound
check watch lesson hint reset solve replay trace trial drill update new verify: $(READY)
	@$(AGENTLAB) $@ $(call flag,ARGUMENT) $(ARGS)
status submit evals: $(READY)
	@$(AGENTLAB) $@ $(ARGS)

extra: $(READY) ## NAME: install what an elective needs, anthropic, mcp or telemetry
	$(if $(INSTALL),,$(error This lab has no .venv of its own. Use pip where agentlab is installed))
	$(if $(LAB_ARGUMENT),,$(error Which extra? Try: make extra anthropic))
	@$(call install,".[$$LAB_ARGUMENT]")
	@echo Done.

grade: $(READY) ## SUBMISSIONS=path: grade a class; with no path, a made-up one
	@$(AGENTLAB) grade $(or $(call flag,SUBMISSIONS),--sample) $(call flag,OUT,--out=) \
		$(call flag,COURSE,--course=) $(call flag,GRADEBOOK,--gradebook=) $(call flag,COLUMN,--column=) \
		$(call flag,SEED,--seed=) $(call flag,JOBS,--jobs=) $(call flag,MILESTONE,--milestone=) \
		$(call flag,REVIEW,--review=) $(call flag,TIMES,--times=) $(call flag,EARLIER,--earlier=) $(ARGS)

interview: $(READY) ## DIR=grades: write a short interview for each student, on their own code
	@$(AGENTLAB) interview $(or $(call flag,ARGUMENT),grades) $(call flag,OUT,--out=) $(call flag,SEED,--seed=) $(ARGS)

course-file: $(READY) ## write a commented course file to begin from
	@$(AGENTLAB) course-file $(call flag,OUT,--out=) $(ARGS)

handout: $(READY) ## write the zip that students get; COURSE=file fits it to your course
	@$(AGENTLAB) handout $(call flag,OUT,--out=) $(call flag,COURSE,--course=) $(ARGS)

site: $(READY) ## show the lab in a browser; OUT=dir writes it as a static site
	@$(AGENTLAB) site $(or $(call flag,OUT,--out=),--serve) $(call flag,COURSE,--course=) $(ARGS)

gradescope: $(READY) ## write the autograder zip for Gradescope
	@$(AGENTLAB) gradescope $(call flag,OUT,--out=) $(call flag,COURSE,--course=) $(call flag,SEED,--seed=) \
		$(call flag,MILESTONE,--milestone=) $(ARGS)

.venv/installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 10) else "Agent Lab needs Python 3.10 or newer. Try: make PYTHON=python3.12 ...")'
	@echo "Setting up .venv. This happens once, and is the only step that needs a network."
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(if $(UV),--without-pip) .venv
	@$(call install,.)
	@touch $@

-include tests/development.mk
