//! What a cloud makes of one of its own records.

#[derive(Clone, Debug, PartialEq)]
pub enum Decoded<Event> {
    Event(Event),
    /// Nothing to act on, and why not.
    Ignored(String),
    /// Says what is wrong.
    Malformed(String),
}

impl<Event> Decoded<Event> {
    pub fn map<Other>(self, wrap: impl FnOnce(Event) -> Other) -> Decoded<Other> {
        match self {
            Self::Event(event) => Decoded::Event(wrap(event)),
            Self::Ignored(why) => Decoded::Ignored(why),
            Self::Malformed(why) => Decoded::Malformed(why),
        }
    }
}
