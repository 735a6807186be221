//! What one run in a sandbox can and cannot do.

use std::fs;
use std::net::TcpListener;

use culprit_runner::Isolation;
use culprit_store::Ending;

use crate::support::Project;
use crate::worker::{GUARDED, KINDS, Worker, agent, living_agents};

#[test]
fn a_run_sees_its_own_writes_and_the_next_does_not() {
    let project = agent("");
    project.write("data/deep/table", "table\n");
    project.write("data/list", "list\n");
    std::os::unix::fs::symlink("list", project.path("data/link")).unwrap();
    let look = "ls -AR data; cat data/link data/deep/table; stat -c %a data data/list";
    let changes = [
        "echo more >> data/list",
        "echo again >> data/list",
        "echo a > data/list",
        "ln data/list data/twin && echo more >> data/twin",
        "rm data/list",
        "mv data/deep/table data/list",
        "ln -sf deep/table data/link",
        "mkdir -p data/new/deeper && touch data/new/deeper/file && chmod 0 data/new/deeper",
        "rm -r data/deep && mkdir data/deep",
        "rm -r data/deep && ln -s \"$PWD/data\" data/deep",
        "rm -r data",
    ];
    for kind in KINDS {
        let mut worker = Worker::new(&project, kind, |_| {});
        let untouched = worker.shell(look);
        assert!(untouched.contains("list\ntable\n"), "{untouched}");
        for change in changes {
            assert_ne!(
                worker.shell(&format!("{change}; {look}; true")),
                untouched,
                "{kind:?}: {change}"
            );
            assert_eq!(worker.shell(look), untouched, "{kind:?}: {change}");
        }
        let temporary = worker.shell("mktemp");
        assert!(worker.succeeds(&format!("shell test ! -e {temporary}")), "{kind:?}");
    }
    assert_eq!(fs::read(project.path("data/link")).unwrap(), b"list\n");
}

#[test]
fn with_namespaces_a_write_by_an_absolute_path_seems_to_work() {
    let (project, elsewhere) = (agent(""), Project::new());
    let file = elsewhere.write("file", "real");
    let mut worker = Worker::new(&project, Isolation::Namespaces, |_| {});
    let name = file.display();
    assert_eq!(
        worker.shell(&format!("chmod 600 {name}; echo ly >> {name}; cat {name}")),
        "really\n"
    );
    assert_eq!(worker.shell(&format!("cat {name}")), "real");
    assert_eq!(fs::read(file).unwrap(), b"real");
}

#[test]
fn allowed_folders_and_the_shared_one_keep_what_is_written() {
    let project = agent("");
    project.write("kept/old", "");
    for kind in KINDS {
        let mut worker =
            Worker::new(&project, kind, |it| it.sandbox.writable = vec![project.path("kept")]);
        let log = worker.0.shared_folder().join("log");
        worker.0.set_variable("LOG", &log);
        worker.shell(&format!("touch kept/{kind:?} lost; echo a > $LOG"));
        worker.shell("echo b >> $LOG");
        assert!(project.path(format!("kept/{kind:?}")).exists() && !project.path("lost").exists());
        assert_eq!(fs::read(log).unwrap(), b"a\nb\n");
    }
    Worker::new(&project, Isolation::Off, |_| {}).shell("touch lost");
    assert!(project.path("lost").exists());
}

#[test]
fn the_network_is_closed_unless_it_is_allowed() {
    let project = agent("");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!("connect {}", listener.local_addr().unwrap().port());
    for kind in KINDS {
        let mut closed = Worker::new(&project, kind, |_| {});
        assert!(!closed.succeeds(&connect), "{kind:?}");
        assert_eq!(closed.succeeds("connect 0"), kind == Isolation::Namespaces);
        assert!(Worker::new(&project, kind, |it| it.sandbox.network = true).succeeds(&connect));
    }
}

#[test]
fn another_process_cannot_be_signalled() {
    let project = agent("");
    let mut bystander = project.command("sleep").arg("120").spawn().unwrap();
    let signal = format!("signal {}", bystander.id());
    for kind in GUARDED.into_iter().filter(|kind| kind.gap().is_none()) {
        assert!(!Worker::new(&project, kind, |_| {}).succeeds(&signal), "{kind:?}");
    }
    assert!(bystander.try_wait().unwrap().is_none());
    assert!(Worker::new(&project, Isolation::Off, |_| {}).succeeds(&signal));
    bystander.wait().unwrap();
}

#[test]
fn no_daemon_outlives_its_run_and_no_crash_leaves_a_core() {
    let project = agent("");
    for kind in KINDS {
        for fork_server in [true, false] {
            let mut worker = Worker::new(&project, kind, |it| it.options.fork_server = fork_server);
            assert!(worker.succeeds("daemons 3"));
            assert_eq!(living_agents(&project), usize::from(fork_server), "{kind:?}");
            assert!(worker.succeeds("core"));
        }
    }
}

#[test]
fn too_many_processes_or_too_much_disk_ends_a_run_and_not_the_next() {
    let project = agent("");
    let fill = "shell for n in 1 2 3 4 5 6; do head -c 1M /dev/zero > $n; done; sleep 120";
    for kind in KINDS {
        let mut worker =
            Worker::new(&project, kind, |it| (it.sandbox.tasks, it.sandbox.disk) = (12, 4 << 20));
        for orders in ["linger 20", fill] {
            assert_eq!(worker.ending(orders), Ending::Killed(9), "{kind:?}: {orders}");
            assert_eq!(living_agents(&project), 0);
            worker.shell("test ! -e 1 && head -c 1M /dev/zero > 1 && sleep 0.1");
        }
    }
}

#[test]
fn a_run_that_kills_its_parent_spoils_only_itself() {
    let project = agent("");
    let mut worker =
        Worker::new(&project, Isolation::Landlock, |it| it.options.fork_server = false);
    let parent = "$(cut -d ' ' -f 4 /proc/$PPID/stat)";
    let orders =
        format!("shell grep -qx warden /proc/{parent}/comm && kill -9 {parent} && sleep 2");
    assert_eq!(worker.ending(&orders), Ending::Killed(9));
    assert_eq!(worker.shell("echo fine"), "fine\n");
}

#[test]
fn a_sanitizer_reports_from_inside() {
    let project = agent("-fsanitize=address");
    for kind in KINDS {
        let run = Worker::new(&project, kind, |_| {}).run("overflow abcdefgh").record.run;
        assert_eq!(run.ending, Ending::Sanitizer, "{kind:?}");
        assert_eq!(run.crash.unwrap().location().unwrap().function, "main");
    }
}
