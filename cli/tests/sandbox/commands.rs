//! What the commands say of the sandbox, and what they leave when they are killed.

use std::fs;
use std::net::TcpListener;
use std::process::Stdio;

use crate::run_programs::wait_until;
use crate::support::{Project, succeed, text};
use crate::worker::{agent, living_agents};

#[test]
fn a_failure_that_needs_the_network_names_the_flag() {
    let project = agent("");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    project.write("crash", format!("crash-online {}", listener.local_addr().unwrap().port()));
    for kind in ["namespaces", "landlock"] {
        // With no made-up runs, no other port is ever tried.
        let explore = format!("explore --sandbox {kind} --inputs crash --runs 0");
        let error = project.refused(&format!("{explore} -- ./agent"), 1);
        assert!(error.contains("denied the network (`--allow-network`"), "{error}");
        project.run(&format!("{explore} --allow-network -- ./agent"));
    }
}

#[test]
fn a_failure_that_needs_a_write_names_the_folder() {
    let (project, elsewhere) = (Project::new(), Project::new());
    let folder = elsewhere.root().canonicalize().unwrap();
    let flag = format!("--allow-write {}", folder.display());
    let main =
        format!("int main(void) {{ if (fopen({:?}, \"w\")) abort(); }}", folder.join("file"));
    project.write("main.c", format!("#include <stdio.h>\n#include <stdlib.h>\n{main}"));
    project.run("cc main.c -o prog");
    project.run("run -- ./prog");
    let warnings =
        |options: &str| project.json(&format!("confirm {options}"))["warnings"].to_string();
    assert!(warnings("--sandbox landlock").contains(&flag));
    assert!(!warnings(&format!("--sandbox landlock {flag}")).contains("denied"));
    assert!(!warnings("--sandbox namespaces").contains("denied"));
    assert!(project.refused("confirm --allow-write absent", 2).contains("make the folder first"));
}

#[test]
fn an_oracle_is_in_the_sandbox_with_the_made_up_input() {
    let project = Project::new();
    project.write(
        "main.c",
        "#include <stdio.h>\nint main(void) { if (getchar() == 'a') puts(\"a\"); }",
    );
    project.run("cc main.c -o prog");
    project.write("seed", "a");
    project.write("oracle.sh", "[ \"$(cat \"$1\")\" = a ] || { touch made-up; exit 0; }; exit 1");
    let summary = project.run("explore --inputs seed --runs 20 --oracle 'sh oracle.sh' -- ./prog");
    assert!(!summary.contains(" 0 passing") && !project.path("made-up").exists(), "{summary}");
}

#[test]
fn nothing_is_left_after_a_hang_up_or_a_kill() {
    let project = agent("");
    project.write("orders", "linger 2");
    project.write("quick", "");
    fs::create_dir(project.path("tmp")).unwrap();
    let culprit = |arguments: &str| {
        let mut command = project.command("env");
        command.args(["--default-signal=HUP", crate::support::CULPRIT]).args(arguments.split(' '));
        command.env("TMPDIR", project.path("tmp")).stdout(Stdio::null()).stderr(Stdio::null());
        command
    };
    for signal in ["-HUP", "-KILL"] {
        let mut running = culprit("run --timeout 2m --inputs orders -- ./agent").spawn().unwrap();
        wait_until("the daemons run", || living_agents(&project) == 3);
        succeed(project.command("kill").args([signal, &running.id().to_string()]));
        running.wait().unwrap();
        wait_until("the daemons end", || living_agents(&project) == 0);
        succeed(&mut culprit("run --inputs quick -- ./agent"));
        assert_eq!(fs::read_dir(project.path("tmp")).unwrap().count(), 0);
    }
}

#[test]
fn an_input_past_the_limit_is_refused_before_any_is_run() {
    let project = agent("");
    project.write("inputs/a", "shell touch ran");
    fs::File::create(project.path("inputs/b")).unwrap().set_len(257 << 20).unwrap();
    let output = project.culprit("diagnose -j 1 --inputs inputs -- ./agent").output().unwrap();
    assert!(text(&output.stderr).contains("limit of 256 MiB") && !project.path("ran").exists());
}

#[test]
fn where_namespaces_are_forbidden_landlock_takes_over_and_the_doctor_says_so() {
    // The limit is that of the new user namespace alone.
    let script = r#"echo 0 > /proc/sys/user/max_user_namespaces && exec "$0" doctor"#;
    let project = Project::new();
    let mut doctor = project.command("unshare");
    doctor.args(["--user", "--map-root-user", "sh", "-c", script, crate::support::CULPRIT]);
    let findings = text(&succeed(&mut doctor).stdout);
    for finding in ["note   sandbox    landlock: ", "namespaces cannot be used"] {
        assert!(findings.contains(finding), "{findings}");
    }
}

#[test]
fn without_a_guarding_sandbox_each_case_runs_exactly_once() {
    let project = Project::new();
    let log = project.path("log");
    let main = format!("int main(void) {{ fputc('x', fopen({log:?}, \"a\")); }}");
    project.write("main.c", format!("#include <stdio.h>\n{main}"));
    project.run("cc main.c -o prog");
    for name in ["a", "b", "c", "d", "e"] {
        project.write(format!("inputs/{name}"), name);
    }
    for flag in ["--sandbox copies", "--no-sandbox"] {
        project.write("log", "");
        project.run(&format!("run -j1 {flag} --inputs inputs -- ./prog"));
        assert_eq!(fs::read_to_string(&log).unwrap(), "xxxxx", "{flag}");
    }
}
