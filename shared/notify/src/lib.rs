//! Chat channels. A notice is first put into words, once, and each channel then shapes those to its own limits.

mod message;
mod slack;
mod webhook;

pub use slack::SlackWebhook;
pub use webhook::{BadUrl, WebhookUrl};
