//! An unasked deletion takes two keys: proof that the owner is gone, and no sign of use.

mod contradictions;
mod keeping;
mod managed;
mod remembered;
mod saved_lists;
mod second_users;
mod story;
