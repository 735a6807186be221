//! Where the chain starts for a hang, a leak and wrong output.

use serde_json::Value;

use super::support::Project;
use super::{line_of, steps};

/// Builds a program whose argument picks one of several faults.
fn built(source: &str, flags: &str) -> Project {
    let project = Project::new();
    project.write("p.c", source);
    project.run(&format!("cc -w {flags} p.c -o p"));
    project
}

/// In the `words`, `{marker}` stands for the place of the line that ends with `// marker`.
fn assert_starts(answer: &Value, source: &str, marker: &str, words: &str) {
    let line = |marker: &str| line_of(source, &format!("// {marker}."));
    let parts = words.split(['{', '}']).enumerate();
    let words: String = parts
        .map(|(nth, it)| if nth % 2 == 0 { it.into() } else { format!("p.c:{}", line(it)) })
        .collect();
    assert!(answer["summary"].as_str().unwrap().contains(&words), "{words}\n{answer:#}");
    assert_eq!(steps(answer)[0]["line"], line(marker), "{answer:#}");
}

const HANGS: &str = r#"#include <stdio.h>
#include <unistd.h>
struct reader { int at, end; };
static int width(int c) { return c == 3 ? 0 : 1; }
static int next(struct reader *r) {
    if (r->at == 2) return 1; // stuck.
    r->at++; // advance.
    return r->at < r->end;
}
int main(int argc, char **argv) {
    int mode = argv[1][0], sum = 0, ends[2];
    for (int i = 0; i < 1000; i++) sum += i;
    if (mode == 'z')
        for (int at = 0; at < 9;) { // zero.
            for (int j = 0; j < 20; j++) sum += j;
            at += width(at); // move.
        }
    if (mode == 'w')
        for (unsigned char i = 0; i < 298 + argc; i++) sum++; // wrap.
    struct reader r = {0, 9};
    if (mode == 'c')
        while (next(&r)) sum++; // callee.
    if (mode == 'e')
        while (getchar() != '\n') sum++; // end.
    pipe(ends);
    return read(ends[0], &sum, 1); // wait.
}
"#;

#[test]
fn a_hang_starts_at_its_loop_and_names_the_write_that_should_move_it() {
    let project = built(HANGS, "-O0");
    for (marker, words) in [
        ("zero", "the write at {move}, which should move `at`, leaves it 3"),
        ("wrap", "takes `i` round the same 256 values"),
        ("callee", "the write at {advance} is skipped, since `r->at == 2` is true at {stuck}"),
        ("end", "`getchar()` keeps returning -1"),
        ("wait", "it waits in `read(...)`"),
    ] {
        let mode = if marker == "wait" { "read" } else { marker };
        let answer = project.json(&format!("why --timeout 300ms -- ./p {mode}"));
        assert_starts(&answer, HANGS, marker, words);
    }
}

#[test]
fn a_hangs_lines_are_not_excused_for_running_all_the_time() {
    let source = "int main(int argc, char **argv) {
    int low = 0, high = 6, key = 5 + argc;
    while (low < high) {
        int middle = (low + high) / 2;
        if (middle < key)
            low = middle; // stuck.
        else
            high = middle;
    }
}";
    let report = built(source, "-O0").json("diagnose --timeout 300ms --runs 10 -- ./p");
    let mut leading = report["lines"].as_array().unwrap().iter().take(3);
    assert!(leading.any(|it| it["line"] == line_of(source, "// stuck.")), "{report:#}");
}

const LEAKS: &str = r#"#include <stdlib.h>
#include <string.h>
struct entry { char *name; };
static void *get(size_t size) { return malloc(size); }
static void put(void *block) { free(block); }
static struct entry *make(void) {
    struct entry *entry = get(sizeof *entry);
    entry->name = get(9);
    return entry;
}
static void destroy(struct entry *entry) {
    put(entry->name); // release.
    put(entry);
}
static void overwrite(void) {
    struct entry *entry = make();
    entry->name = NULL; // overwritten.
    destroy(entry);
}
static void leave(int early) {
    char *scratch = get(7);
    if (early) // early.
        return;
    put(scratch); // skipped.
}
static void container(void) {
    destroy(make());
    put(make()); // freed.
}
int main(int argc, char **argv) {
    if (argv[1][0] == 'o') overwrite();
    if (argv[1][0] == 'f') container();
    if (argv[1][0] == 'u') strdup(argv[0]); // unkept.
    leave(argv[1][0] == 'e');
    char wipe[4096];
    memset(wipe, 0, sizeof wipe);
}
"#;

#[test]
fn a_leak_starts_where_its_last_pointer_is_lost_beside_the_release_that_it_missed() {
    let project = built(LEAKS, "-O0 -fsanitize=address");
    for (mode, marker, words) in [
        ("o", "overwritten", "`entry->name`, is overwritten here"),
        (
            "f",
            "freed",
            "is in the block that is freed here. Another such block is released at {release}",
        ),
        ("u", "unkept", "the result of `strdup(...)`, is not kept"),
    ] {
        assert_starts(&project.json(&format!("why -- ./p {mode}")), LEAKS, marker, words);
    }
    let answer = project.json("why -- ./p e");
    let place = |marker| format!("p.c:{}", line_of(LEAKS, marker));
    let words = format!(
        "release at {} is skipped, since `early` is true at {}",
        place("// skipped"),
        place("// early")
    );
    assert!(answer["summary"].as_str().unwrap().contains(&words), "{answer:#}");
}

const OUTPUT: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
    int width = argc + 6; // width.
    int height = argc * 2; // height.
    double ratio = argc / 3.0; // ratio.
    char unit[3] = {0}, text[32];
    unit[0] = 'c'; // first letter.
    unit[1] = 'm'; // second letter.
    printf("%d by %d %s, %.2f\n", width, height, unit, ratio); // sizes.
    fflush(stdout);
    system("echo outside"); // stranger.
    for (int i = 0; i < 3; i++)
        if (i != 1) // filter.
            printf("item %d\n", i); // item.
    snprintf(text, sizeof text, "%d:%d", height, width);
    puts(text); // buffer.
}
"#;

#[test]
fn wrong_output_starts_at_what_made_the_byte_or_kept_it_from_being_printed() {
    let project = built(OUTPUT, "-O0");
    project.write("case", "");
    let right = "7 by 2 cm, 0.33\noutside\nitem 0\nitem 2\n2:7\n";
    for (printed, wanted, marker, words, cleared) in [
        ("by 2", "by 3", "sizes", r#"line 1 has "2" in place of "3", from `height`"#, "width"),
        ("7 by", "70 by", "sizes", "from `width`", "height"),
        ("cm", "ch", "sizes", "from `unit[1]`", "first letter"),
        ("0.33", "0.25", "sizes", "from `ratio`", "width"),
        ("outside", "inside", "stranger", "code that is not traced printed it", "width"),
        ("item 2", "item 1\nitem 2", "filter", "which skips `printf(...)` at {item}", "width"),
        ("item 0\n", "", "item", "should not be there", "width"),
        ("2:7", "2:8", "buffer", "from `width`", "ratio"),
    ] {
        project.write("expected/case", right.replace(printed, wanted));
        let answer = project.json("why --inputs case --expect expected -- ./p");
        assert_starts(&answer, OUTPUT, marker, words);
        let cleared = line_of(OUTPUT, &format!("// {cleared}."));
        assert!(steps(&answer).iter().all(|step| step["line"] != cleared), "{answer:#}");
    }
}
