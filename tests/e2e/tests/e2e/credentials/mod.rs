//! Signing in as people do, and keeping secrets.
