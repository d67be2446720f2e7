//! What a report says, and what its commands do.

mod damage;
