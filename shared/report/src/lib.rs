//! The report, which the terminal, chat and `--json` all show, and the trait that chat channels implement.

mod approval;
mod blocked;
mod chain;
mod channel;
mod check;
mod conclusion;
mod digest;
mod finding;
mod fit;
pub mod grouping;
mod merge;
mod passes;
mod quota;
mod report;
mod step;
mod suggestion;
mod tally;

pub use approval::*;
pub use blocked::*;
pub use channel::*;
pub use check::*;
pub use conclusion::*;
pub use digest::*;
pub use finding::*;
pub use quota::*;
pub use report::*;
pub use step::*;
pub use suggestion::*;
pub use tally::*;
