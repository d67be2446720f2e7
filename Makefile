.PHONY: test soak demo interop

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

# Installs outside tools into .tools/, and needs micromamba.
interop:
	cargo build --locked --workspace --bins
	tests/interop/install
	tests/interop/run
