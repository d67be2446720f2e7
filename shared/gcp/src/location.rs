//! Global, a region or a zone.

use std::fmt;
use unsnag_core::Text;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Location {
    Global,
    Region(Text),
    Zone(Text),
}

impl Location {
    /// Reads `global`, a region's or a zone's name, or any path that ends in one.
    pub(crate) fn named(text: &str) -> Option<Self> {
        let name = text.rsplit('/').next().filter(|name| is_segment(name))?;
        match name.rsplit_once('-') {
            None => (name == "global").then_some(Self::Global),
            Some((_, last)) if last.ends_with(|c: char| c.is_ascii_digit()) => Some(Self::Region(name.into())),
            Some(_) => Some(Self::Zone(name.into())),
        }
    }

    pub(crate) fn region(&self) -> Option<&str> {
        match self {
            Self::Global => None,
            Self::Region(region) => Some(region),
            Self::Zone(zone) => Some(zone.rsplit_once('-').map_or(zone, |(region, _)| region)),
        }
    }

    /// Whether something here can refer to something there.
    pub(crate) fn reaches(&self, other: &Self) -> bool {
        self.region().zip(other.region()).is_none_or(|(here, there)| here == there)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Global => f.write_str("global"),
            Self::Region(region) => write!(f, "regions/{region}"),
            Self::Zone(zone) => write!(f, "zones/{zone}"),
        }
    }
}

/// Whether the text stays one segment of a URL's path, unescaped.
pub(crate) fn is_segment(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte))
}
