.PHONY: test soak fuzz mutants deny installs demo interop bench package deploy

# Needs only Rust.
test:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo test --locked --workspace

# 10,000 random worlds, a hundred times the fuzzing, and each read broken in every way.
soak:
	UNSNAG_SOAK=1 cargo test --locked --workspace --test e2e --config profile.dev.opt-level=1 -- --show-output

# Fuzzes the log reader with coverage guidance for SECONDS. Needs a C++ compiler.
SECONDS ?= 120
fuzz:
	fuzz/run $(SECONDS)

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
		$(MAKE) package
	tests/interop/run

# Measures the release build beside Cloud Custodian, in about half an hour. ROWS picks some: see docs/performance.md.
bench:
	cargo build --locked --release --workspace --bins
	tests/bench/run $(ROWS)

# The Lambda zips. Needs cargo-lambda: pip install -r infra/aws/requirements.txt
ARCH ?= x86_64
package:
	cargo lambda build --locked --release $(if $(filter arm64,$(ARCH)),--arm64) --output-format zip \
		--bin ingress --bin remediate --bin sweep

# Deploys this checkout, with CONFIG if that exists. PARAMETERS are the template's, such as 'AwsMode=ask'.
# Needs SAM's and AWS's command lines.
STACK ?= unsnag
CONFIG ?= $(wildcard unsnag.toml)
deploy: package
	sam deploy --template-file infra/aws/template.yaml --stack-name '$(STACK)' --resolve-s3 --no-fail-on-empty-changeset \
		--capabilities CAPABILITY_IAM --parameter-overrides Architecture=$(ARCH) $(PARAMETERS)
	$(if $(CONFIG),aws s3 cp '$(CONFIG)' "$$(aws cloudformation describe-stacks --stack-name '$(STACK)' --output text \
		--query "Stacks[0].Outputs[?OutputKey=='Config'].OutputValue")")
