//! What `diagnose` takes for the failure when no flag says.

use super::support::Project;

const SOURCE: &str = r#"#include <stdio.h>
#include <stdlib.h>
int main(void) {
    int first = getchar();
    if (first == 'c') abort();
    return first == 'e';
}
"#;

#[test]
fn a_non_zero_status_is_taken_for_the_failure_only_if_nothing_says_otherwise() {
    let project = Project::new();
    project.write("p.c", SOURCE);
    project.run("cc p.c -o p");
    project.write("error", "e");
    project.write("crash", "c");
    let report = project.json("diagnose --runs 40 --inputs error -- ./p");
    assert!(report["warnings"].to_string().contains("taken to be a non-zero exit"), "{report:#}");
    assert!(report["warnings"].to_string().contains("put `@@` in the command"), "{report:#}");
    assert!(report["runs"]["passing"].as_u64() > Some(0), "{report:#}");
    assert!(project.json("rank")["runs"]["failing"].as_u64() > Some(0));
    project.refused("verify", 3);

    assert!(project.run("run --inputs error -- ./p").contains("1 passing, 0 failing"));
    let report = project.json("diagnose --runs 40 --inputs error crash -- ./p");
    assert_eq!(report["bugs"].as_array().unwrap().len(), 1, "{report:#}");
    let errors = project.refused("diagnose --fail-on crash --inputs error -- ./p", 1);
    assert!(errors.contains("does not fail"), "{errors}");
}

#[test]
fn the_neighbours_of_a_hang_get_a_time_limit_from_the_runs_that_end() {
    let project = Project::new();
    let source = "#include <stdio.h>\n#include <unistd.h>\n\
                  int main(void) { if (getchar() == 'h' && getchar() == 'x') pause(); }";
    project.write("p.c", source);
    project.run("cc p.c -o p");
    project.write("hang", "hx");
    let report =
        project.json("diagnose --fail-on timeout --timeout 4s --runs 24 --inputs hang -- ./p");
    assert!(report["warnings"].to_string().contains("count as hanging after"), "{report:#}");
    assert!(report["runs"]["passing"].as_u64() > Some(0), "{report:#}");
}
