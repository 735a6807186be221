//! Every way of putting a program together, with each linker.

use crate::*;

/// Builds `prog` with each linker in turn; `$CC` and `$PLAIN` are the two compilers.
fn assert_links(script: &str, conditions: &[&str]) {
    let project = table_project();
    for linker in ["bfd", "lld", "mold"] {
        eprintln!("linking with {linker}");
        let flags = format!("-O2 -Qunused-arguments -fuse-ld={linker}");
        quietly(&project, &format!("CC='culprit-cc {flags}' PLAIN='clang {flags}'\n{script}"));
        assert_records(&project, "./prog", conditions);
    }
}

#[test]
fn archives_link_whole_or_in_part() {
    assert_links(
        "$CC -c main.c table.c; ar rcs libmain.a main.o; ar rcs libtable.a table.o
         $CC -L. -Wl,--whole-archive -lmain -Wl,--no-whole-archive -ltable -o prog",
        BOTH,
    );
}

#[test]
fn a_strict_shared_library_works_and_exports_nothing_of_ours() {
    assert_links(
        "echo 'V1 { global: table_*; local: *; };' > table.map
         $CC -shared -fPIC table.c -o bare.so
         test \"$(readelf -W --dyn-syms bare.so | grep -v HIDDEN | grep -c -e culprit -e __wrap)\" = 0
         $CC -shared -fPIC -fvisibility=hidden -Wl,-z,defs,--version-script=table.map table.c -o libtable.so
         $CC main.c -L. -ltable -Wl,-rpath,. -o prog",
        BOTH,
    );
}

#[test]
fn a_library_may_be_opened_closed_and_opened_again() {
    assert_links("$CC -shared -fPIC table.c -o libtable.so; $CC host.c -o prog", BOTH);
}

#[test]
fn a_plain_program_may_link_an_instrumented_library() {
    let script = "$CC -shared -fPIC table.c -o libtable.so; $PLAIN main.c ./libtable.so -o prog";
    assert_links(script, LIBRARY_ONLY);
}

#[test]
fn a_plain_program_may_open_an_instrumented_library() {
    assert_links("$CC -shared -fPIC table.c -o libtable.so; $PLAIN host.c -o prog", LIBRARY_ONLY);
}

#[test]
fn static_programs_record() {
    assert_links("$CC -static main.c table.c -o prog", BOTH);
    assert_links("$CC -static-pie main.c table.c -o prog", BOTH);
}

#[test]
fn programs_at_a_fixed_address_record() {
    assert_links("$CC -fno-pie -no-pie main.c table.c -o prog", BOTH);
}

#[test]
fn partial_links_leave_the_runtime_to_the_last() {
    // mold 1.10's own `-r` corrupts debug information, so it only does the last link.
    assert_links(
        "culprit-cc -r -fuse-ld=lld main.c -o a.o; culprit-cc -r -fuse-ld=bfd table.c -o b.o
         culprit-cc -r a.o b.o -o c.o; $CC c.o -o prog",
        BOTH,
    );
}

#[test]
fn sites_survive_garbage_collection_and_a_dropped_build_id() {
    let flags = "-ffunction-sections -fdata-sections -Wl,--gc-sections,--build-id=none";
    assert_links(&format!("$CC {flags} main.c table.c -o prog"), BOTH);
}

#[test]
fn full_and_thin_lto_record() {
    for kind in ["full", "thin"] {
        let script =
            format!("$CC -flto={kind} -c main.c table.c; $CC -flto={kind} main.o table.o -o prog");
        assert_links(&script, BOTH);
    }
}

#[test]
fn libc_may_be_named_in_place_of_the_default_libraries() {
    assert_links("$CC -nodefaultlibs main.c table.c -lc -o prog", BOTH);
}

#[test]
fn a_program_may_wrap_the_functions_that_the_runtime_wraps() {
    let project = table_project();
    project.write(
        "mock.c",
        "#include <signal.h>
         void *__wrap_signal(int number, void *handler) { return (void *)42; }
         int main(void) { return (long)signal(SIGINT, SIG_IGN) != 42; }",
    );
    quietly(&project, "culprit-cc mock.c -Wl,--wrap=signal -o mock; ./mock");
}

#[test]
fn a_program_without_libc_runs_and_records_nothing() {
    let project = table_project();
    project.write(
        "start.c",
        r#"#include "table.h"
           __attribute__((force_align_arg_pointer)) void _start(void) {
             __asm__ volatile("syscall" : : "a"(60), "D"(table_get(1)));
           }"#,
    );
    quietly(&project, "culprit-cc -ffreestanding -nostdlib -static start.c table.c -o prog");
    assert_eq!(project.command("./prog").status().unwrap().code(), Some(20));
    assert!(!project.path("culprit.out").exists());
}

#[test]
fn an_object_of_another_format_is_named_in_one_message() {
    let project = table_project();
    let ours = culprit_format::names::HEADER_SYMBOL;
    let rename = format!("objcopy --redefine-sym {ours}=__culprit_header_v999 table.o");
    quietly(&project, &format!("culprit-cc -c table.c; {rename}; ar rcs old.a table.o"));
    let message = project.refused("cc main.c old.a", 1);
    assert_eq!(message.lines().count(), 1, "{message}");
    assert!(message.contains("old.a") && message.contains("version 999"), "{message}");
}

#[test]
fn links_without_an_unwinder_or_start_files_record() {
    for flags in ["--rtlib=compiler-rt", "--rtlib=compiler-rt --unwindlib=none -static"] {
        assert_links(&format!("$CC {flags} main.c table.c -o prog"), BOTH);
    }
    for flags in ["-nostartfiles", "-nostdlib -lc"] {
        let library = format!("$CC -shared -fPIC -Wl,-z,defs table.c {flags} -o libtable.so");
        assert_links(&format!("{library}; $PLAIN main.c ./libtable.so -o prog"), LIBRARY_ONLY);
    }
}
