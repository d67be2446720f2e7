//! The one integration-test binary.

mod oci;
