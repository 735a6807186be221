//! The settings that choose what is instrumented reach the pass, by either way of calling it.

use std::collections::BTreeSet;

use crate::*;

#[test]
fn lists_and_kinds_choose_the_sites() {
    let project = table_project();
    project.write("find", "fun:fi*\n");
    project.write("table", "src:*table.c\n");
    project.write("line", "line:main.c:7\n");
    for compiler in ["culprit-cc", "clang $(culprit flags --link)"] {
        for (setting, field, expected) in [
            ("CULPRIT_ONLY=find", "function", r#""find""#),
            ("CULPRIT_SKIP=table", "function", r#""main""#),
            ("CULPRIT_ONLY=line", "line", "7"),
            ("CULPRIT_KINDS=null", "kind", r#""null""#),
        ] {
            quietly(&project, &format!("{setting} {compiler} main.c table.c -o prog"));
            let found: BTreeSet<_> =
                sites(&project, "prog").iter().map(|site| site[field].to_string()).collect();
            assert_eq!(Vec::from_iter(found), [expected], "{setting} {compiler}");
        }
    }
}
