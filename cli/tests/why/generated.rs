//! Random programs, whose generator knows which line last wrote each cell, and from which others.

use std::collections::BTreeSet;

use crate::steps;
use crate::support::Project;

const STATEMENTS: usize = 60;
const PROBES: usize = 10;

const PRELUDE: &str = "#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
struct pair { long first, second; };
struct wide { long first, second, padding[3]; };
struct bits { unsigned low : 3, middle : 3, high : 9; };
struct pair global, *kept; struct bits bits; volatile long sink; jmp_buf jump; unsigned char bytes[2];
long second_of(long a, long b) { return b; }
long (*volatile pointer)(long, long) = second_of;
long last_of(int count, ...) { va_list list; va_start(list, count); long v = 0; while (count--) v = va_arg(list, long); va_end(list); return v; }
struct pair swapped(struct pair p) { struct pair q = {p.second, p.first}; return q; }
long by_value(struct wide w) { return w.second; }
long mailbox[2]; void *relay(void *unused) { mailbox[1] = mailbox[0]; return 0; }
long threaded(long v) { pthread_t t; mailbox[0] = v; pthread_create(&t, 0, relay, 0); pthread_join(t, 0); return mailbox[1]; }
void leap(long v) { longjmp(jump, v + 1); }
long jumped(long v) { int got = setjmp(jump); if (!got) leap(v); return got - 1; }
long in_library(long a, long b);
int main(void) {
long x, y; struct pair local, *heap = kept = malloc(sizeof *heap);
";
const LIBRARY: &str = "long in_library(long a, long b) { return a; }";

/// The structs' cells come first, two to a struct.
const CELLS: [&str; 13] = [
    "local.first",
    "local.second",
    "global.first",
    "global.second",
    "heap->first",
    "heap->second",
    "x",
    "y",
    "bits.low",
    "bits.middle",
    "bits.high",
    "bytes[0]",
    "bytes[1]",
];
const STRUCTS: [&str; 3] = ["local", "global", "*heap"];

/// The lines that a cell's value came through, and the last of them.
#[derive(Clone, Default)]
struct Origin {
    writer: usize,
    lines: BTreeSet<usize>,
}

struct Generator {
    state: u64,
    source: String,
    origins: [Origin; CELLS.len()],
    /// Each with its line, its cell and that cell's origin there.
    probes: Vec<(usize, &'static str, Origin)>,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % bound
    }

    /// Adds a line, in which each of `flows` is a cell and those that it is made from.
    fn statement(&mut self, code: &str, flows: &[(usize, &[usize])]) -> usize {
        self.source += &format!("{code}\n");
        let (writer, before) = (self.source.lines().count(), self.origins.clone());
        for (cell, sources) in flows {
            let lines = sources.iter().flat_map(|source| before[*source].lines.iter().copied());
            self.origins[*cell] = Origin { writer, lines: lines.chain([writer]).collect() };
        }
        writer
    }

    fn random_statement(&mut self) {
        let [to, a, b] = [(); 3].map(|()| self.below(CELLS.len()));
        let (cell, first, second) = (CELLS[to], CELLS[a], CELLS[b]);
        let (target, offset) = (self.below(3), 1 + self.below(2));
        let source = (target + offset) % 3;
        let (whole, other) = (STRUCTS[target], STRUCTS[source]);
        let straight: &[(usize, &[usize])] =
            &[(2 * target, &[2 * source]), (2 * target + 1, &[2 * source + 1])];
        let crossed: &[(usize, &[usize])] =
            &[(2 * target, &[2 * source + 1]), (2 * target + 1, &[2 * source])];
        let from_second: &[(usize, &[usize])] = &[(to, &[b])];
        let (code, flows): (String, &[(usize, &[usize])]) = match self.below(13) {
            0 => (format!("{cell} = {};", self.below(7)), &[(to, &[])]),
            1 => (format!("{cell} = ({first} + {second}) % 100;"), &[(to, &[a, b])]),
            2 => (format!("{cell} = pointer({first}, {second});"), from_second),
            3 => (format!("{cell} = last_of(2, (long){first}, (long){second});"), from_second),
            4 => (
                format!(
                    "{cell} = last_of(8, {}(long){second});",
                    format!("(long){first}, ").repeat(7)
                ),
                from_second,
            ),
            5 => (format!("{cell} = by_value((struct wide){{{first}, {second}}});"), from_second),
            6 => (format!("{cell} = in_library({second}, {first});"), from_second),
            7 => (format!("{cell} = threaded({second});"), from_second),
            8 => (format!("{cell} = jumped({second});"), from_second),
            9 => (format!("{whole} = {other};"), straight),
            10 => (format!("memmove(&{whole}, &{other}, 16 + sink * 0);"), straight),
            11 => (format!("{whole} = swapped({other});"), crossed),
            _ => (format!("if ({first} < -1) {cell} = 1;"), &[]),
        };
        self.statement(&code, flows);
    }

    fn program(seed: u64) -> Self {
        let mut this = Self {
            state: seed,
            source: PRELUDE.into(),
            origins: Default::default(),
            probes: vec![],
        };
        for (index, cell) in CELLS.iter().enumerate() {
            this.statement(&format!("{cell} = {};", index % 7), &[(index, &[])]);
        }
        for count in 1..=STATEMENTS {
            this.random_statement();
            if count % (STATEMENTS / PROBES) == 0 {
                let cell = this.below(CELLS.len());
                let line = this.statement(&format!("sink = {};", CELLS[cell]), &[]);
                this.probes.push((line, CELLS[cell], this.origins[cell].clone()));
            }
        }
        this.source += "}\n";
        this
    }
}

#[test]
fn a_chain_of_values_has_the_true_writer_and_only_true_sources() {
    let project = Project::new();
    project.write("library.c", LIBRARY);
    project.run("cc -O2 -shared -fPIC library.c -o liblibrary.so");
    let first_statement = PRELUDE.lines().count() + 1;
    for (seed, flags) in (1..).zip(["-O0", "-O2", "-O1 -fsanitize=address", "-O3"]) {
        let generated = Generator::program(seed);
        project.write("main.c", &generated.source);
        project.run(&format!("cc -w {flags} main.c -L. -llibrary -Wl,-rpath,$ORIGIN -o program"));
        for (line, cell, origin) in &generated.probes {
            let answer =
                project.json(&format!("why --at main.c:{line} --value '{cell}' -- ./program"));
            let context = format!("seed {seed}, `{cell}` at line {line}: {answer:#}");
            // The steps that feed the first through values alone.
            let (mut is_source, mut lines) = (vec![true], BTreeSet::new());
            for step in &steps(&answer)[1..] {
                let fed = step["feeds"][0].as_u64().unwrap() as usize;
                is_source.push(step["via"] == "value" && is_source[fed]);
            }
            for (step, _) in
                steps(&answer).iter().zip(is_source).filter(|(_, is_source)| *is_source)
            {
                let number = step["line"].as_u64().unwrap() as usize;
                if step["file"] == "main.c" && number >= first_statement && number != *line {
                    lines.insert(number);
                }
            }
            assert_eq!(lines.last(), Some(&origin.writer), "{context}");
            assert!(
                lines.is_subset(&origin.lines),
                "{lines:?} is not in {:?}; {context}",
                origin.lines
            );
        }
    }
}
