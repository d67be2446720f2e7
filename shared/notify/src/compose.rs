//! Turns a post into a message.

use unsnag_report::{Post, Topic};

use crate::message::{Message, Section};

/// The title and body for a channel that has no markup, with at most `limit` bytes in the body.
pub fn plain_text(post: Post<'_>, limit: usize) -> (String, String) {
    let render = |message: &Message| {
        let section = |it: &Section| {
            let parts = it.heading.map(str::to_uppercase).into_iter().chain([it.text()]).chain(it.link.clone());
            parts.collect::<Vec<_>>().join("\n")
        };
        let body: Vec<String> = message.sections.iter().map(section).chain([message.footer.clone()]).collect();
        (message.headline.clone(), body.join("\n\n"))
    };
    Message::of(post).fitted(render, |(_, body)| body.len() <= limit)
}

impl Message {
    pub(crate) fn of(post: Post<'_>) -> Self {
        match post.topic {
            Topic::Incident(notice) => crate::incident::message(notice),
            Topic::Digest(digest) => crate::digest::message(digest),
        }
    }
}
