//! Work that someone asked for and did not get.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Remedy, ResourceId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// What was to be changed: the host itself, a part of it, or the operation when that is all that is known.
    pub subject: ResourceId,
    /// Other names by which an operator may approve it.
    pub aliases: Vec<String>,
    pub kind: String,
    pub name: String,
    /// The resource on which the operation ran.
    pub host: ResourceId,
    pub cause: Cause,
    /// When the request was made.
    pub at: Option<Timestamp>,
    /// What happened, with the cloud's own words.
    pub account: String,
    /// The one change that completes the work, where that is known.
    pub retry: Option<Remedy>,
    pub advice: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The same request may succeed.
    Passing,
    /// The same request will fail again.
    Lasting,
    /// It is not known why it failed, or that the retry is what was asked for.
    Unclear,
    /// It has not ended. The planner decides whether that is too long.
    Running,
    /// A later change may have replaced it.
    Overtaken,
}
