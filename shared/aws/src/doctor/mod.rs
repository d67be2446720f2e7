//! What `doctor` asks of AWS. None of it changes anything.

mod assumptions;
mod reads;
mod rights;

pub(crate) use rights::Rights;
