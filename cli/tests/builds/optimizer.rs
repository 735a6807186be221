//! Code that builds and runs only because clang optimizes it.

use crate::*;

fn project() -> Project {
    let project = table_project();
    project.copy("cli/tests/builds/optimizer");
    project
}

/// Builds `light` and then `full`, as `prog`. Each must print what a plain build does.
fn assert_alike(project: &Project, arguments: &str) {
    let script = |compiler| format!("ulimit -s 2048; {compiler} {arguments} -o prog; ./prog");
    let expected = quietly(project, &script("clang"));
    for compiler in ["CULPRIT_PROFILE=light culprit-cc", "culprit-cc"] {
        assert_eq!(quietly(project, &script(compiler)), expected, "{compiler} {arguments}");
    }
}

#[test]
fn references_that_the_optimizer_drops_need_no_definition() {
    let project = project();
    project.write("cost.c", "int cost(int n) { return n; }");
    project.write("slow.c", "int slow_double(int n) { return n + n; }");
    quietly(&project, "clang -c cost.c slow.c; ar rcs libcost.a cost.o slow.o");
    assert_alike(&project, "-O2 -Werror folding.c libcost.a");

    let listing = project.json("sites prog");
    let left_out = listing["without_probes"].as_array().unwrap().iter();
    assert_eq!(
        left_out.map(|it| &it["function"]).collect::<Vec<_>>(),
        ["rotate", "rotate_more", "bit"]
    );
    let has_site =
        |text| sites(&project, "prog").iter().any(|it| it["predicates"][0]["text"] == text);
    assert!(["have_gpu() != 0", "n > 8", "n < low"].into_iter().all(has_site));
}

#[test]
fn a_reference_that_stays_is_still_an_error() {
    let project = project();
    let source = r#"void absent(void), banned(void) __attribute__((error("not here")));
        int main(int n, char **v) { if (n > 1) CALL(); }"#;
    project.write("live.c", source);
    assert!(project.refused("cc -O2 -DCALL=absent live.c", 1).contains("absent"));
    assert!(project.refused("cc -O2 -DCALL=banned -c live.c", 1).contains("not here"));
}

#[test]
fn tail_recursion_takes_no_stack_and_a_shallow_one_keeps_its_frames() {
    let project = project();
    assert_alike(&project, "-O2 recursion.c");
    fs::remove_dir_all(project.path("culprit.out")).unwrap();

    assert!(!project.command("./prog").arg("crash").status().unwrap().success());
    let runs = project.json("runs");
    let id = runs["runs"][0]["id"].as_str().unwrap();
    let detail = project.run(&format!("runs {id}"));
    let frames = detail.lines().filter(|line| line.ends_with("  fall"));
    assert_eq!(frames.count(), 3, "{detail}");
}

#[test]
fn probes_cause_no_warning() {
    let project = project();
    project.write(
        "loops.c",
        "float a[999], b[999];
         int main(int argc, char **argv) {
         #pragma omp simd
             for (int i = 0; i < argc * 64; i++) a[i] += b[i];
         #pragma clang loop vectorize(enable) interleave(enable)
             for (int i = 0; i < argc * 64; i++) b[i] += a[i];
         }",
    );
    assert_alike(&project, "-O2 -Wall -Werror -Wframe-larger-than=8 -fopenmp-simd loops.c");
}
