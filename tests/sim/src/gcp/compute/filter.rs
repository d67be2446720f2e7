//! The `filter` parameter: comparisons that must all hold, either all `eq` and `ne` or all `=` and `!=`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^\s*([\w.-]+)(?:\s+(eq|ne)\s+|\s*(=|!=)\s*)(?:"([^"]*)"|'([^']*)'|(\S+))\s*$"#)
        .expect("the pattern should be valid")
});
static JOINT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\)\s*(?:AND\s*)?\(").expect("the pattern should be valid"));

pub(super) struct Filter(Vec<Comparison>);

struct Comparison {
    pointer: String,
    pattern: Regex,
    is_regex_style: bool,
    must_match: bool,
}

impl Filter {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let comparisons = match text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            Some(inner) => JOINT.split(inner).map(Comparison::parse).collect::<Option<_>>()?,
            None if text.is_empty() => Vec::new(),
            None => vec![Comparison::parse(text)?],
        };
        let is_one_style = comparisons.windows(2).all(|pair| pair[0].is_regex_style == pair[1].is_regex_style);
        is_one_style.then_some(Self(comparisons))
    }

    pub(super) fn admits(&self, resource: &Value) -> bool {
        self.0.iter().all(|comparison| {
            let text = match resource.pointer(&comparison.pointer) {
                Some(Value::String(text)) => text.clone(),
                other => other.map(Value::to_string).unwrap_or_default(),
            };
            comparison.pattern.is_match(&text) == comparison.must_match
        })
    }
}

impl Comparison {
    fn parse(text: &str) -> Option<Self> {
        let found = COMPARISON.captures(text)?;
        let is_regex_style = found.get(2).is_some();
        let operator = found.get(2).or(found.get(3))?.as_str();
        let literal = (4..=6).find_map(|group| found.get(group))?.as_str();
        let pattern = if is_regex_style { literal.into() } else { regex::escape(literal) };
        Some(Self {
            pointer: format!("/{}", found[1].replace('.', "/")),
            pattern: Regex::new(&format!("^(?:{pattern})$")).ok()?,
            is_regex_style,
            must_match: matches!(operator, "eq" | "="),
        })
    }
}
