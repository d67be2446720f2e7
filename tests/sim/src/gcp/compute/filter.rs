//! The `filter` parameter: comparisons of which all must hold or, with `OR`, any. `eq` and `ne` mix with no others.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^\s*([\w.-]+)(?:\s+(eq|ne)\s+|\s*(=|!=|>)\s*)(?:"([^"]*)"|'([^']*)'|(\S+))\s*$"#)
        .expect("the pattern should be valid")
});
static JOINT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\)\s*(?:AND\s*)?\(").expect("the pattern should be valid"));

pub(super) struct Filter {
    comparisons: Vec<Comparison>,
    any: bool,
}

struct Comparison {
    pointer: String,
    test: Test,
    is_regex_style: bool,
    must_match: bool,
}

enum Test {
    Matches(Regex),
    Equals(String),
    Exceeds(String),
}

impl Filter {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let any = text.contains(") OR (");
        let comparisons = match text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            Some(inner) if any => inner.split(") OR (").map(Comparison::parse).collect::<Option<_>>()?,
            Some(inner) => JOINT.split(inner).map(Comparison::parse).collect::<Option<_>>()?,
            None if text.is_empty() => Vec::new(),
            None => vec![Comparison::parse(text)?],
        };
        let is_one_style = comparisons.windows(2).all(|pair| pair[0].is_regex_style == pair[1].is_regex_style);
        let may_join = !any || comparisons.iter().all(|it| !it.is_regex_style);
        (is_one_style && may_join).then_some(Self { comparisons, any })
    }

    pub(super) fn admits(&self, resource: &Value) -> bool {
        let holds = |comparison: &Comparison| {
            let text = match resource.pointer(&comparison.pointer) {
                Some(Value::String(text)) => text.clone(),
                other => other.map(Value::to_string).unwrap_or_default(),
            };
            let passes = match &comparison.test {
                Test::Matches(pattern) => pattern.is_match(&text),
                Test::Equals(other) => text == *other,
                Test::Exceeds(other) => text > *other,
            };
            passes == comparison.must_match
        };
        if self.any { self.comparisons.iter().any(holds) } else { self.comparisons.iter().all(holds) }
    }
}

impl Comparison {
    fn parse(text: &str) -> Option<Self> {
        let found = COMPARISON.captures(text)?;
        let is_regex_style = found.get(2).is_some();
        let operator = found.get(2).or(found.get(3))?.as_str();
        let literal = (4..=6).find_map(|group| found.get(group))?.as_str();
        let test = match operator {
            "eq" | "ne" => Test::Matches(Regex::new(&format!("^(?:{literal})$")).ok()?),
            ">" => Test::Exceeds(literal.into()),
            _ => Test::Equals(literal.into()),
        };
        Some(Self {
            pointer: format!("/{}", found[1].replace('.', "/")),
            test,
            is_regex_style,
            must_match: matches!(operator, "eq" | "=" | ">"),
        })
    }
}
