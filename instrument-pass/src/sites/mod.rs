//! Chooses a function's sites. Nothing here changes the IR.

mod accesses;
mod bounds;
mod candidate;
mod conditions;
mod identity;
mod values;

use culprit_format::sites::Profile;

pub use candidate::{Candidate, Operand, Watch};
pub use identity::Identities;

use crate::source::Source;

/// In the order of the code.
pub fn find<'m>(source: &Source<'_, 'm>, profile: Profile) -> Vec<Candidate<'m>> {
    let conditions = conditions::Conditions::new(source, profile);
    let mut dereferences = accesses::Dereferences::new(source);
    let mut found = Vec::new();
    for node in &source.flow.nodes {
        dereferences.enter(node);
        for instruction in node.written() {
            if profile == Profile::Full {
                found.extend(dereferences.at(instruction));
                found.extend(accesses::index_limit(source, instruction));
                found.extend(accesses::divisor(source, instruction));
                found.extend(values::index(source, instruction));
                found.extend(values::arguments(source, instruction));
                found.extend(values::assignment(source, instruction));
                found.extend(values::returned(source, instruction));
            }
            found.extend(values::result(source, instruction, profile));
            found.extend(conditions.at(instruction));
        }
    }
    found
}
