//! Chat channels. A notice is first put into words, once, and each channel then shapes those to its own limits.

mod cards;
mod compose;
mod digest;
mod findings;
mod incident;
mod message;
mod signed;
mod slack;
mod slack_bot;
mod webhook;

pub use crate::compose::plain_text;
pub use signed::SignedWebhook;
pub use slack_bot::SlackBot;
pub use webhook::{BadUrl, ChatWebhook, Dialect, WebhookUrl};
