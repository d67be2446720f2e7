//! Text that is stored once, however many hold it. An inventory repeats each id and name many times over.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use ijson::IString;
use serde::{Deserialize, Serialize};

/// It is compared by its letters, so that no verdict rests on the sharing.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Text(IString);

impl Text {
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl<T: AsRef<str> + ?Sized> PartialEq<T> for Text {
    fn eq(&self, other: &T) -> bool {
        self.as_str() == other.as_ref()
    }
}

impl PartialEq<Text> for String {
    fn eq(&self, other: &Text) -> bool {
        other == self
    }
}

impl Eq for Text {}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Text {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.as_str().cmp(other)
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<&String> for Text {
    fn from(text: &String) -> Self {
        Self(text.into())
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.as_str().to_owned()
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn equal_texts_share_their_letters_and_take_a_word_each() {
        let (one, other) = (Text::from("load-balancer"), Text::from("load-balancer".to_owned()));
        assert_eq!(one.as_ptr(), other.as_ptr());
        assert_eq!(size_of::<Option<Text>>(), size_of::<usize>());
    }

    #[test]
    fn it_is_written_read_ordered_and_found_as_a_string_is() {
        let words = ["", "a\"b\n", "b", "bücher"];
        let texts = words.map(Text::from);
        assert!(texts.is_sorted());
        assert_eq!(format!("{texts:?} {:>3}", texts[2]), format!("{words:?}   b"));
        let json = serde_json::to_string(&texts).unwrap();
        assert_eq!(json, serde_json::to_string(&words).unwrap());
        let read: HashSet<Text> = serde_json::from_str(&json).unwrap();
        assert!(words.iter().all(|word| read.contains(*word)));
    }
}
