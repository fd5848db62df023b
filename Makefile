# One cargo profile for everything, because each takes minutes to compile clingo.
CARGO_FLAGS := --release --locked --workspace
TARGET := $(or $(CARGO_TARGET_DIR),target)
# Other people's test sets, which the project does not hold.
DATA ?= ../shared/data
LINTERS := target/tools/linters
PEERS := target/tools/peers
PLANNERS := target/tools/planners
GYMNASIUM := target/tools/gymnasium
NATS := target/tools/nats
PAGE := jazzyk/studio/page

PREFIX ?= /usr/local
MODULES := $(notdir $(patsubst %/plugin,%,$(wildcard kr-modules/*/plugin)))
RELEASE = jazzyk-$(lastword $(shell $(JAZZYK_BUILT)/jazzyk --version))-$(shell uname -m)-linux

export JAZZYK_BUILT := $(TARGET)/release

.PHONY: build page demo test test-page tools test-outside test-all test-install plan-trial lint bench install uninstall dist

build:
	cargo build $(CARGO_FLAGS)

page: $(PAGE)/node_modules
	npm --prefix $(PAGE) run build

demo: build
	@$(JAZZYK_BUILT)/jazzyk agents/courier/courier.jz $(if $(SEED),--seed $(SEED))

test: build
	cargo test $(CARGO_FLAGS)

test-page: build $(PAGE)/node_modules
	tests/need chromium
	npm --prefix $(PAGE) test

tools: $(GYMNASIUM) $(PLANNERS) $(NATS) $(LINTERS) $(PAGE)/node_modules
	tests/need chromium darkplaces-server libsqlite3-dev libxml2-utils nats-server nexuiz-data openssl \
		python3-enki2 python3-websockets ruby spin valgrind

test-outside: build tools test-page
	JAZZYK_DATA=$(DATA) cargo test $(CARGO_FLAGS) --test e2e --test living --lib -- --ignored

test-all: test test-outside

test-install:
	tests/install

plan-trial: build $(PLANNERS)
	JAZZYK_DATA=$(DATA) PYTHONPATH=$(PLANNERS) python3 tests/bench/plan_trial.py $(JAZZYK_BUILT)/jazzyk

lint: $(LINTERS) $(PAGE)/node_modules
	cargo fmt --all --check
	cargo clippy $(CARGO_FLAGS) --all-targets -- -D warnings
	$(LINTERS)/bin/ruff check .
	$(LINTERS)/bin/ruff format --check .
	PYTHONPATH=$(LINTERS) python3 -m mypy
	npm --prefix $(PAGE) run lint

bench: build $(PEERS) $(PLANNERS)
	tests/need spin darkplaces-server nexuiz-data
	JAZZYK_DATA=$(DATA) PYTHONPATH=$(PEERS) python3 tests/bench/bench.py $(JAZZYK_BUILT)/jazzyk $(ONLY)

install: build
	.cargo/lay-out $(JAZZYK_BUILT) "$(DESTDIR)$(PREFIX)" $(MODULES)

uninstall:
	.cargo/lay-out --remove "$(DESTDIR)$(PREFIX)"

dist: build
	rm -rf $(TARGET)/dist
	.cargo/lay-out $(JAZZYK_BUILT) $(TARGET)/dist/$(RELEASE) $(MODULES)
	tar -C $(TARGET)/dist --owner=0 --group=0 -czf $(TARGET)/dist/$(RELEASE).tar.gz $(RELEASE)
	@echo $(TARGET)/dist/$(RELEASE).tar.gz

$(PAGE)/node_modules: $(PAGE)/package-lock.json
	npm --prefix $(PAGE) ci --no-audit --no-fund
	touch $@

$(LINTERS):
	.cargo/pip-install $@ ruff==0.17.8 mypy==2.5.0

$(NATS):
	.cargo/pip-install $@ 'nats-py>=2,<3'

$(GYMNASIUM):
	.cargo/pip-install $@ 'gymnasium>=1.4,<2' 'minigrid>=3.3,<4'

$(PLANNERS):
	.cargo/pip-install $@ 'pyperplan>=2.1,<3' 'unified-planning>=1.3,<2' 'up-fast-downward>=1,<2'

$(PEERS):
	.cargo/pip-install $@ 'clingo>=5.8,<6' 'clipspy>=1,<2' 'agentspeak>=0.2,<0.3'
