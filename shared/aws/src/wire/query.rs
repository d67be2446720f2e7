//! One call in the form-encoded protocol of EC2, Elastic Load Balancing and STS.

use serde_json::Value;
use url::form_urlencoded::Serializer;

use super::Api;

#[derive(Clone)]
pub(crate) struct Query {
    pub(super) api: Api,
    pub(super) action: &'static str,
    parameters: Vec<(String, String)>,
    filters: usize,
}

impl Api {
    pub(crate) fn ask(self, action: &'static str) -> Query {
        Query { api: self, action, parameters: Vec::new(), filters: 0 }
    }
}

impl Query {
    pub(crate) fn with(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.parameters.push((name.into(), value.to_string()));
        self
    }

    pub(crate) fn with_any(self, name: &str, value: Option<impl ToString>) -> Self {
        value.into_iter().fold(self, |query, value| query.with(name, value))
    }

    pub(crate) fn each(self, name: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        values.into_iter().enumerate().fold(self, |query, (at, value)| {
            let name = query.entry(name, at);
            query.with(name, value)
        })
    }

    pub(crate) fn filter(mut self, name: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        self.filters += 1;
        let filter = format!("Filter.{}", self.filters);
        self.with(format!("{filter}.Name"), name).each(&format!("{filter}.Value"), values)
    }

    /// A value of any depth. What is null is left out.
    pub(crate) fn tree(self, name: &str, value: &Value) -> Self {
        match value {
            Value::Null => self,
            Value::String(text) => self.with(name, text),
            Value::Array(items) => items.iter().enumerate().fold(self, |query, (at, item)| {
                let name = query.entry(name, at);
                query.tree(&name, item)
            }),
            Value::Object(fields) => {
                fields.iter().fold(self, |query, (field, value)| query.tree(&format!("{name}.{field}"), value))
            }
            other => self.with(name, other),
        }
    }

    /// These fields of an earlier answer, as parameters of the same names.
    pub(crate) fn copy(self, from: &Value, fields: &str) -> Self {
        fields.split_whitespace().fold(self, |query, field| query.tree(field, &from[field]))
    }

    fn entry(&self, list: &str, at: usize) -> String {
        format!("{list}{}.{}", if self.api == Api::Ec2 { "" } else { ".member" }, at + 1)
    }

    pub(super) fn body(&self) -> String {
        let mut form = Serializer::new(String::new());
        form.append_pair("Action", self.action).append_pair("Version", self.api.version());
        form.extend_pairs(&self.parameters).finish()
    }
}
