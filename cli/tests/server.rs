//! The walk-through of docs/guide/field.md: 10 crashes among 100,000 requests to a server on loopback.

mod recorded;
mod support;

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use recorded::assert_fault_leads;
use support::{Project, succeed};

const CRASHES: u64 = 10;
const REQUESTS: u64 = 100_000;

/// A request that the server can answer.
fn request(number: u64) -> String {
    let random = number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24;
    let (shelf, position) = (random / 8 % 17, random / 256 % 60);
    match random % 8 {
        0 => format!("FIND {}\n", ["nail", "bolt", "glue"][position as usize % 3]),
        1 => format!("COUNT {shelf}\n"),
        2 => "HELP\n".to_owned(),
        _ if position == items_on(shelf) => format!("ITEM {shelf} -1\n"),
        _ => format!("ITEM {shelf} {position}\n"),
    }
}

fn items_on(shelf: u64) -> u64 {
    10 + 3 * shelf
}

/// Sends the requests on one connection, and returns how many were answered.
fn send(port: u16, requests: &str) -> usize {
    let connection = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            (&connection).write_all(requests.as_bytes()).unwrap();
            // The server may have crashed by now.
            _ = connection.shutdown(Shutdown::Write);
        });
        BufReader::new(&connection).lines().map_while(Result::ok).count()
    })
}

/// Serves two clients at once, and is restarted after each crash.
fn serve_for_a_day(project: &Project, store: &str) {
    let between_crashes = REQUESTS / CRASHES - 1;
    for life in 0..CRASHES {
        let mut command = project.command("./catalogue");
        let mut server =
            command.env("CULPRIT_STORE", store).stdout(Stdio::piped()).spawn().unwrap();
        let greeting = BufReader::new(server.stdout.take().unwrap()).lines().next();
        let port = greeting.unwrap().unwrap().parse().unwrap();
        let answered = std::thread::scope(|scope| {
            let clients = [0, 1].map(|client| {
                let numbers = (client..between_crashes).step_by(2);
                let requests: String = numbers.map(|n| request(life * REQUESTS + n)).collect();
                scope.spawn(move || send(port, &requests))
            });
            clients.map(|client| client.join().unwrap()).iter().sum::<usize>()
        });
        let last = send(port, &format!("ITEM {life} {}\n", items_on(life)));
        assert_eq!(server.wait().unwrap().signal(), Some(libc::SIGSEGV));
        assert_eq!((answered as u64, last), (between_crashes, 0));
    }
}

/// Builds the server, and leaves only a stripped copy where it runs.
fn ship(project: &Project, variable: (&str, &str), unstripped: &str) {
    succeed(project.culprit("cc -O2 catalogue.c -o").arg(unstripped).envs([variable]));
    succeed(project.command("strip").args([unstripped, "-o", "catalogue"]));
}

#[test]
fn light_then_focus_then_full_finds_the_fault() {
    let project = Project::new();
    project.copy("test-programs/server");

    ship(&project, ("CULPRIT_PROFILE", "light"), "catalogue.light");
    serve_for_a_day(&project, "monday");
    project.run("merge monday");
    let runs = &project.json("rank --binary catalogue.light")["runs"];
    assert_eq!(runs["failing"], CRASHES);
    // Each life of the server may end part-way through a block of 8 runs.
    assert!(runs["total"].as_u64().unwrap().abs_diff(REQUESTS) <= 8 * CRASHES, "{runs}");
    let list = project.run("focus --binary catalogue.light");
    assert!(list.contains("fun:show\n") && !list.contains("fun:find"), "{list}");
    project.write("only.txt", list);

    ship(&project, ("CULPRIT_ONLY", "only.txt"), "catalogue.full");
    serve_for_a_day(&project, "tuesday");
    let report = project.json("rank --store tuesday --binary catalogue.full");
    assert_eq!(report["bugs"].as_array().unwrap().len(), 1);
    assert_eq!(report["bugs"][0]["failing"], CRASHES);
    assert_eq!(report["bugs"][0]["crash"]["function"], "describe");
    assert_fault_leads(&project, &report, "catalogue.c");
}
