//! Keeps the program's own functions and variables from clashing with the runtime's names.

use culprit_format::notice::{HOOKS, OWN_HOOK_PREFIX};

use crate::llvm::{Function, Module, Value};

const LINK_FLAGS: &str = include_str!("../../../runtime/link-flags");

pub fn avoid(module: &Module) {
    // The linker sends other files' uses of a wrapped name to the runtime, even if the name is the
    // program's own, as a variable `signal` is. The runtime's wrappers are weak, and give way.
    for name in LINK_FLAGS.lines().filter_map(|flag| flag.strip_prefix("--wrap=")) {
        let wrapper = format!("__wrap_{name}");
        if let Some(own) = definition(module, name)
            && !own.is_weak_definition()
            && module.function(&wrapper).is_none()
        {
            own.add_hidden_alias(&wrapper, false);
        }
    }
    for name in HOOKS {
        if let Some(own) = definition(module, name) {
            own.add_hidden_alias(&format!("{OWN_HOOK_PREFIX}{name}"), own.is_weak_definition());
            own.make_static();
        }
    }
}

fn definition<'m>(module: &Module<'m>, name: &str) -> Option<Value<'m>> {
    let found = module.function(name).map(Function::value).or_else(|| module.global(name));
    found.filter(|value| value.is_public_definition())
}
