//! One file per subject. A test of a safety rule starts from a world in which something is deleted, and changes the
//! one fact that the rule is about.

mod addresses;
mod blocked;
mod caps;
mod doomed;
mod failures;
mod grace;
mod intent;
mod memory;
mod modes;
mod order;
mod ownership;
mod proof;
mod protection;
mod random;
mod reporting;
mod scale;
mod selection;
mod signs;
mod sketch;
mod waiting;
mod world;

mod prelude {
    pub(super) use super::sketch::*;
    pub(super) use super::world::*;
    pub(super) use crate::Verdict::{Kept, Orphaned, Stuck, Suspect, Waiting};
    pub(super) use crate::*;
}
