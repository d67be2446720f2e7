//! One type per kind of identity, so that they cannot be mixed up.

use serde::{Deserialize, Serialize};

use crate::Text;

macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(Text);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }

        impl From<Text> for $name {
            fn from(text: Text) -> Self {
                Self(text)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

text_id!(
    /// A resource, as its cloud and its users write it.
    ResourceId
);
text_id!(
    /// A cluster, by an id that a namesake does not share.
    ClusterId
);
text_id!(
    /// An asynchronous operation of the cloud's.
    OperationId
);

/// The first 31 hex digits of a Service's UID, which is all that some controllers keep of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ServiceUid(Text);

impl ServiceUid {
    const DIGITS: usize = 31;

    /// Reads a UID with or without its dashes, whole or cut to 31 digits.
    pub fn parse(text: &str) -> Option<Self> {
        let digits: String = text.chars().filter(|c| *c != '-').map(|c| c.to_ascii_lowercase()).collect();
        let well_formed = matches!(digits.len(), 31 | 32) && digits.bytes().all(|b| b.is_ascii_hexdigit());
        well_formed.then(|| Self(digits[..Self::DIGITS].into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
