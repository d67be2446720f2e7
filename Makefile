.PHONY: test soak demo interop package deploy

# Needs only Rust.
test:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo test --locked --workspace

# Breaks each read in every way, where `make test` picks one.
soak:
	UNSNAG_SOAK=1 cargo test --locked --workspace --test e2e

demo:
	@cargo build --locked --workspace --bins
	@cargo run --locked --quiet --bin unsnag-demo

# Installs outside tools into .tools/, and needs micromamba. The zips are not optimised, which saves minutes.
TOOLS := $(abspath $(or $(UNSNAG_TOOLS),.tools))
interop:
	cargo build --locked --workspace --bins
	tests/interop/install
	PATH="$(TOOLS)/cargo-lambda/bin:$$PATH" CARGO_PROFILE_RELEASE_OPT_LEVEL=0 \
		$(MAKE) package CONFIG=tests/interop/configurations/unsnag.toml
	tests/interop/run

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
