.PHONY: test demo interop

# Needs only Rust.
test:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo test --locked --workspace

demo:
	@cargo build --locked --workspace --bins
	@cargo run --locked --quiet --bin unsnag-demo

# Installs outside tools into .tools/, and needs micromamba.
interop:
	cargo build --locked --workspace --bins
	tests/interop/install
	tests/interop/run
