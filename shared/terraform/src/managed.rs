//! The cloud resources that a state or a plan manages.

use crate::document::Document;
use crate::ids::Grammars;
use crate::instance::Action;

impl Document {
    /// Ids as the clouds write them. Data sources are not among them.
    pub fn managed(&self, grammars: &Grammars) -> Vec<String> {
        let mut ids = Vec::new();
        for instance in &self.instances {
            let Some(grammar) = grammars.of_type(&instance.kind) else { continue };
            ids.extend(instance.recorded.text("id").and_then(|id| grammar.parse(id)));
            ids.extend(grammar.managed(&instance.kind, &instance.recorded, instance.actions != [Action::Delete]));
        }
        ids
    }
}
