//! Choosing the run and the question, and what is said when there is no answer.

use serde_json::json;

use crate::support::{Project, succeed};
use crate::{line_of, steps};

/// Prints the mean of the digits in its input. A `!` spoils the count.
const MEAN: &str = r#"#include <stdio.h>
int main(int argc, char **argv) {
    FILE *file = fopen(argv[1], "r");
    int sum = 0, count = 0, byte;
    char line[32];
    while ((byte = getc(file)) != EOF) {
        if (byte == '!')
            count = 0; // reset
        if (byte >= '0' && byte <= '9') {
            sum += byte - '0'; // add
            count++;
        }
    }
    int length = sprintf(line, "sum %d\n", sum); // sum line
    fwrite(line, 1, length, stdout);
    int mean = sum / count; // divide
    line[0] = '0' + mean % 10; // mean digit
    line[1] = '\n';
    fwrite(line, 1, 2, stdout);
}
"#;

fn mean(inputs: &[(&str, &str)]) -> Project {
    let project = Project::new();
    project.write("mean.c", MEAN);
    project.run("cc -O1 mean.c -o mean");
    for (name, contents) in inputs {
        project.write(format!("inputs/{name}"), contents);
    }
    project
}

fn has_step(answer: &serde_json::Value, marker: &str) -> bool {
    steps(answer).iter().any(|step| step["line"] == line_of(MEAN, marker))
}

#[test]
fn with_no_arguments_it_takes_the_stored_failure_and_compares_it_with_a_neighbour() {
    let project = mean(&[("bad", "1234!"), ("near", "1234."), ("far", "9")]);
    assert!(project.refused("why", 1).contains("culprit why --inputs"));
    project.run("run --inputs inputs -- ./mean @@");
    let answer = project.json("why");
    assert_eq!(answer["run"]["name"], "inputs/bad");
    assert_eq!(answer["run"]["neighbour"], "inputs/near");
    assert!(has_step(&answer, "// reset"), "{answer:#}");
    let parting =
        steps(&answer).iter().find(|step| step["line"] == line_of(MEAN, "== '!'")).unwrap();
    assert!(
        parting["deed"].as_str().unwrap().contains("never happens in the passing run"),
        "{answer:#}"
    );

    let text = project.run("why inputs/bad");
    for part in [
        "SIGFPE: the divisor `count` is 0",
        "mean.c:8#1 in main",
        "| count = 0; // reset",
        "flows into step 1",
    ] {
        assert!(text.contains(part), "{part} is not in\n{text}");
    }
    assert!(project.refused("why inputs/near", 1).contains("does not fail"));
    assert!(project.refused("why nothing", 1).contains("culprit runs"));
}

#[test]
fn wrong_output_is_traced_from_its_first_wrong_byte() {
    let project = mean(&[("case", "24")]);
    let ask = |expected: &str| {
        project.write("expected/case", expected);
        project.json("why --inputs inputs --expect expected -- ./mean @@")
    };
    let answer = ask("sum 6\n4\n");
    assert_eq!(answer["summary"], r#"line 2 has "3" in place of "4""#);
    assert!(has_step(&answer, "// mean digit") && !has_step(&answer, "// sum line"), "{answer:#}");
    let answer = ask("sum 7\n3\n");
    assert!(has_step(&answer, "// sum line") && !has_step(&answer, "// mean digit"), "{answer:#}");
    assert_eq!(ask("sum 6\n3\nmore\n")["summary"], "the output ends after 8 bytes, too soon");
}

#[test]
fn values_lists_what_a_line_read_and_wrote_at_each_visit() {
    let project = mean(&[("case", "1x23")]);
    let line = line_of(MEAN, "// add");
    let answer = project.json(&format!("values mean.c:{line} --inputs inputs -- ./mean @@"));
    assert_eq!(answer["visit_count"], 3);
    let read = answer["visits"][1]["read"].as_array().unwrap();
    for pair in [json!({"text": "sum", "value": "1"}), json!({"text": "byte", "value": "50"})] {
        assert!(read.contains(&pair), "{answer:#}");
    }
    assert_eq!(answer["visits"][1]["written"], json!([{"text": "sum", "value": "3"}]));

    let answer = project
        .json(&format!("why --at mean.c:{line}#2 --value byte --inputs inputs -- ./mean @@"));
    assert_eq!(
        (&steps(&answer)[0]["line"], &steps(&answer)[0]["visit"]),
        (&json!(line), &json!(2))
    );
    assert!(steps(&answer).iter().any(|step| step["text"] == "byte 2 of the input"), "{answer:#}");
}

#[test]
fn a_question_that_the_run_cannot_answer_names_the_remedy() {
    let project = mean(&[("case", "12")]);
    let line = line_of(MEAN, "// add");
    for (question, status, remedy) in [
        ("--at mean.c".into(), 2, "FILE:LINE"),
        ("--at other.c:3".into(), 1, "no traced code is in a file named"),
        ("--at mean.c:8".into(), 1, "the nearest line that did is"),
        (format!("--at mean.c:{line}#3"), 1, "is #2"),
        (format!("--at mean.c:{line} --value total"), 1, "`sum`"),
        (String::new(), 1, "--at FILE:LINE"),
    ] {
        let error =
            project.refused(&format!("why {question} --inputs inputs -- ./mean @@"), status);
        assert!(error.contains(remedy), "{question}: {error}");
    }
}

#[test]
fn a_light_build_carries_no_trace() {
    let project = mean(&[("bad", "!")]);
    succeed(project.culprit("cc -O1 mean.c -o light").env("CULPRIT_PROFILE", "light"));
    let symbols =
        |program: &str| crate::support::text(&succeed(project.command("nm").arg(program)).stdout);
    assert!(symbols("mean").contains("main.traced") && !symbols("light").contains(".traced"));
    assert!(
        project.refused("why --inputs inputs -- ./light @@", 1).contains("CULPRIT_PROFILE=light")
    );
}

#[test]
fn a_run_past_the_limit_keeps_its_latest_events_and_says_where_it_is_cut() {
    let project = mean(&[("bad", &format!("{}!", "1".repeat(3000)))]);
    let answer = project.json("why --max-events 1024 --inputs inputs -- ./mean @@");
    assert!(answer["warnings"][0].as_str().unwrap().contains("is cut at mean.c:"), "{answer:#}");
    assert!(
        answer["run"]["events"].as_u64().unwrap() < 2048 && has_step(&answer, "// reset"),
        "{answer:#}"
    );
}

#[test]
fn a_traced_run_that_differs_from_the_plain_one_is_said_to() {
    let project = Project::new();
    let source = "#include <stdio.h>\n#include <unistd.h>\nint main(void) { printf(\"%d\\n\", getpid()); return 1; }\n";
    project.write("pid.c", source);
    project.run("cc pid.c -o pid");
    let answer = project.json("why -- ./pid");
    assert_eq!(answer["run"]["faithful"], false);
    assert!(
        answer["warnings"][0].as_str().unwrap().contains("printed something other"),
        "{answer:#}"
    );
}

#[test]
fn a_leak_starts_at_the_allocation_of_the_block_that_was_lost() {
    let project = Project::new();
    let source = "#include <stdlib.h>
void *volatile kept;
static void *make(void) { return malloc(8); }
int main(void) {
    for (int i = 0; i < 9; i++) kept = make(); // lost
    free(kept);
    kept = make(); // reachable
}
";
    project.write("leak.c", source);
    project.run("cc -O0 -fsanitize=address leak.c -o leak");
    let mut why = project.culprit("why --format json -- ./leak");
    let output = succeed(why.env("ASAN_OPTIONS", "detect_leaks=1"));
    let answer: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(answer["summary"].as_str().unwrap().contains("never released"), "{answer:#}");
    let shows = |marker| steps(&answer).iter().any(|step| step["line"] == line_of(source, marker));
    assert!(shows("malloc") && shows("// lost") && !shows("// reachable"), "{answer:#}");
}
