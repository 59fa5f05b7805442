# Everything uses the release profile: Yices, GMP and CUDD are compiled once for each profile, which takes minutes.

export PATH := $(HOME)/.cargo/bin:$(PATH)

BUILD_PACKAGES := build-essential cmake autoconf m4 gperf libclang-dev
TEST_PACKAGES := chromium neovim parallel z3 cvc5
SALTUS := $(or $(CARGO_TARGET_DIR),target)/release/saltus
REACTOR := examples/reactor

# What `make bench` measures; see docs/testing.md.
CORPUS ?= ../shared/corpus
SUITES ?= $(CORPUS)/../suites/scripted.tsv

# What `make fuzz` feeds, and for how long each.
FUZZ_FORMATS ?= sal lus st csv json
FUZZ_SECONDS ?= 120

.PHONY: build demo test lint fuzz bench install build-tools

build: build-tools
	cargo build --release --locked

# The first two runs must find the lost alarm, for which saltus exits with 1.
demo: build
	$(SALTUS) bmc -d 40 $(REACTOR)/counter.sal every_alarm; test $$? -eq 1
	$(SALTUS) bmc -d 15 $(REACTOR)/timeout.sal every_alarm; test $$? -eq 1
	$(SALTUS) prove --alone $(REACTOR)/counter.sal heard_alarm
	$(SALTUS) prove --alone $(REACTOR)/timeout.sal heard_alarm
	@echo "As expected: the requirement as worded is violated, and the weaker one is proved."

test:
	@scripts/install-tools $(BUILD_PACKAGES) $(TEST_PACKAGES)
	cargo test --release --locked

lint: build-tools
	cargo fmt --check
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	cargo clippy --release --locked --all-targets -- -D warnings

fuzz: build
	command -v cargo-fuzz || cargo install --locked cargo-fuzz
	fuzz/run $(SALTUS) $(FUZZ_SECONDS) $(FUZZ_FORMATS)

bench: build-tools
	cargo bench --locked --bench suite -- --corpus $(CORPUS) $(SUITES) $(BENCH_OPTIONS)
	cargo bench --locked --bench workbench
	cargo bench --locked --bench growth
	cargo bench --locked --bench testgen

install: build-tools
	cargo install --locked --path .

build-tools:
	@scripts/install-tools $(BUILD_PACKAGES)
