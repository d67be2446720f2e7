//! What resources use up together: quota, and prices that depend on how many there are.

use serde::{Deserialize, Serialize};

use crate::ResourceId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quota {
    /// The cloud's own name for it.
    pub metric: String,
    /// Where it applies, for people.
    pub place: String,
    pub limit: u64,
    pub usage: u64,
    /// For each unit of usage that the inventory accounts for, the resources that must all go to free it.
    pub units: Vec<Vec<ResourceId>>,
}

/// One price for the first few members together, and another for each further one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tariff {
    pub members: Vec<ResourceId>,
    pub base_monthly_usd: f64,
    /// How many members the base price covers.
    pub included: usize,
    pub further_monthly_usd: f64,
}

impl Tariff {
    /// What one more member costs when there are `others` already.
    pub(crate) fn marginal_usd(&self, others: usize) -> f64 {
        match others {
            0 => self.base_monthly_usd,
            _ if others < self.included => 0.0,
            _ => self.further_monthly_usd,
        }
    }
}
