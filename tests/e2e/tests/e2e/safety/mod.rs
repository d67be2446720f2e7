//! An unasked deletion takes two keys: proof that the owner is gone, and no sign of use.
