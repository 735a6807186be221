//! Builds that differ are never pooled in silence, and builds that agree are.

use crate::support::{Project, succeed, text};

const SOURCE: &str = "#include <arpa/inet.h>
#include <ctype.h>
#include \"limit.h\"
int main(int count, char **words) {
    if (tolower(words[0][0]) == 'a' || ntohl(count) == 3) return 0;
    return count > LIMIT;
}
";

fn project() -> Project {
    let project = Project::new();
    project.write("main.c", SOURCE);
    project.write("limit.h", "#define LIMIT 5\n");
    project
}

fn build_and_run(project: &Project, profile: &str, flags: &str) {
    succeed(project.culprit(&format!("cc {flags} main.c -o prog")).env("CULPRIT_PROFILE", profile));
    succeed(&mut project.command("./prog"));
}

fn warnings(project: &Project, options: &str) -> String {
    text(&succeed(&mut project.culprit(&format!("export --to tables {options}"))).stderr)
}

#[test]
fn an_edit_is_noticed_when_debug_information_has_no_checksums() {
    let project = project();
    build_and_run(&project, "full", "-gdwarf-5");
    build_and_run(&project, "full", "-gdwarf-4");
    assert!(!warnings(&project, "").contains("warning"));
    project.write("main.c", format!("\n{SOURCE}"));
    build_and_run(&project, "full", "-gdwarf-4");
    assert!(warnings(&project, "").contains("2 runs (0 failing) of older versions of main.c"));
}

#[test]
fn a_changed_macro_is_noticed_but_a_changed_profile_or_level_is_not() {
    let project = project();
    for (profile, level) in [("full", "-O0"), ("light", "-O2"), ("full", "-O2")] {
        build_and_run(&project, profile, level);
    }
    assert!(!warnings(&project, "").contains("warning"));
    project.write("limit.h", "#define LIMIT 6\n");
    build_and_run(&project, "full", "-O2");
    let warning = warnings(&project, "");
    assert!(warning.contains("differ at main.c:6"), "{warning}");
    let offered = &warning[warning.find("--build").unwrap()..];
    assert!(!warnings(&project, offered.split_once('.').unwrap().0).contains("warning"));
}
