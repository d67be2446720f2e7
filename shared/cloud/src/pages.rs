//! Follows a listing to its end. A short or empty page is not the end, and half a list is worse than none.

use std::collections::HashSet;

use crate::{CloudError, ErrorKind, text};

pub struct Pages {
    token: Option<String>,
    seen: HashSet<String>,
    limit: usize,
}

impl Default for Pages {
    fn default() -> Self {
        Self::at_most(10_000)
    }
}

impl Pages {
    pub fn at_most(limit: usize) -> Self {
        Self { token: None, seen: HashSet::new(), limit }
    }

    /// Asks for the next page. The first needs none.
    pub fn token(&self) -> Option<&str> {
        self.token.as_deref()
    }

    /// Takes a page's token, and says whether another follows. A listing that goes round or never ends is an error.
    pub fn advance(&mut self, token: Option<&str>) -> Result<bool, CloudError> {
        let Some(token) = token.filter(|token| !token.trim().is_empty()) else { return Ok(false) };
        let read = self.seen.len() + 1;
        if read >= self.limit || !self.seen.insert(token.to_owned()) {
            let why = format!("the listing did not end within {}", text::count(read, "page"));
            return Err(CloudError::new(ErrorKind::Permanent, why));
        }
        self.token = Some(token.to_owned());
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn follow(limit: usize, tokens: &[&str]) -> Result<Vec<bool>, String> {
        let mut pages = Pages::at_most(limit);
        tokens.iter().map(|token| pages.advance(Some(token)).map_err(|error| error.message)).collect()
    }

    #[test]
    fn a_blank_token_ends_the_listing_even_at_the_limit() {
        assert_eq!(follow(3, &["a", "b", " "]), Ok(vec![true, true, false]));
    }

    #[test]
    fn a_repeated_token_and_a_page_past_the_limit_fail() {
        assert_eq!(follow(9, &["a", "b", "a"]).unwrap_err(), "the listing did not end within 3 pages");
        assert_eq!(follow(2, &["a", "b"]).unwrap_err(), "the listing did not end within 2 pages");
    }
}
