.PHONY: test soak mutants deny installs demo interop bench package deploy

# Needs only Rust.
test:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo test --locked --workspace

# 10,000 random worlds, a hundred times the fuzzing, and each read broken in every way.
soak:
	UNSNAG_SOAK=1 cargo test --locked --workspace --test e2e --config profile.dev.opt-level=1 -- --show-output

# Needs cargo-mutants.
mutants:
	cargo mutants --package unsnag-core --timeout 90 --output target

# Needs cargo-deny. Advisories come from the network.
CHECKS ?= advisories bans licenses sources
deny:
	cargo deny --locked check $(CHECKS)

# Installs the committed code as users do, and uses it outside the checkout.
installs:
	cargo build --locked --workspace --bins
	tests/installs/run

demo:
	@cargo build --locked --workspace --bins
	@cargo run --locked --quiet --bin unsnag-demo

# Installs outside tools into .tools/, and needs micromamba. The zips are not optimised, which saves minutes.
TOOLS := $(abspath $(or $(UNSNAG_TOOLS),.tools))
interop:
	cargo build --locked --workspace --bins
	tests/interop/install
	PATH="$(TOOLS)/cargo-lambda/bin:$$PATH" CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off \
		$(MAKE) package CONFIG=tests/interop/configurations/unsnag.toml
	tests/interop/run

# Measures the release build beside Cloud Custodian, in about half an hour. ROWS picks some: see docs/performance.md.
bench:
	cargo build --locked --release --workspace --bins
	tests/bench/run $(ROWS)

# The Lambda zips, each with the configuration. Needs cargo-lambda: pip install -r infra/aws/requirements.txt
CONFIG ?= unsnag.toml
ARCH ?= x86_64
package:
	@test -f '$(CONFIG)' || { echo '$(CONFIG) is missing; `unsnag init` writes one' >&2; exit 1; }
	cargo lambda build --locked --release $(if $(filter arm64,$(ARCH)),--arm64) --output-format zip \
		--include 'unsnag.toml:$(CONFIG)' --bin ingress --bin remediate --bin sweep

# PARAMETERS are the template's, such as 'SecretsArn=arn:… AlarmTopicArn=arn:…'. Needs SAM's command line.
STACK ?= unsnag
deploy: package
	sam deploy --template-file infra/aws/template.yaml --stack-name '$(STACK)' --resolve-s3 \
		--capabilities CAPABILITY_IAM --parameter-overrides Architecture=$(ARCH) $(PARAMETERS)
