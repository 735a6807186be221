//! Whatever is not a compilation of C goes as it would with clang.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::*;

#[test]
fn probes_and_errors_give_what_clang_gives() {
    let project = table_project();
    project.write("start.S", "#define NAME start\n.globl NAME\nNAME: ret\n");
    project.write("broken.c", "int main(void) { return missing; }\n");
    let lines = [
        "",
        "--version",
        "-v",
        "-dumpmachine",
        "-print-search-dirs",
        "-print-file-name=libc.so",
        "-E main.c",
        "-E -P -x c - < table.c",
        "-M main.c",
        "-MM -MP main.c table.c",
        "-Werror -fsyntax-only main.c",
        "-Werror -c start.S -o - | cksum",
        "-Werror -x c-header table.h -o table.pch",
        "-Werror -c table.c -lm",
        "-Wl,--version",
        "-c broken.c",
        "-c absent.c",
        "-c table.c -o",
        "--no-such-option table.c",
    ];
    for line in lines {
        let [plain, wrapped, subcommand] = [CLANG, "culprit-cc", "culprit cc"].map(|compiler| {
            let output = shell(&project, &format!("{compiler} {line}")).output().unwrap();
            (output.status, text(&output.stdout), text(&output.stderr))
        });
        assert_eq!(wrapped, plain, "{line}");
        assert_eq!(subcommand, plain, "{line}");
    }
}

#[test]
fn source_may_come_on_standard_input() {
    let project = table_project();
    quietly(&project, "culprit-cc -Werror table.c -I. -x c - -o prog < main.c");
    assert_records(&project, "./prog", BOTH);
}

#[test]
fn assembly_and_bitcode_made_on_the_way_are_instrumented_once() {
    let project = table_project();
    quietly(&project, "culprit-cc main.c table.c -o direct");
    for script in [
        "culprit-cc -S table.c; culprit-cc main.c table.s -o prog",
        "culprit-cc -c -emit-llvm table.c; culprit-cc main.c table.bc -o prog",
        // With debug information, clang 19 warns of its own temporary assembly.
        "culprit-cc -save-temps main.c table.c -o prog 2> warnings",
    ] {
        quietly(&project, script);
        assert_eq!(sites(&project, "prog").len(), sites(&project, "direct").len(), "{script}");
        assert_records(&project, "./prog", BOTH);
    }
}

#[test]
fn a_precompiled_header_is_accepted() {
    let project = table_project();
    let script =
        "culprit-cc table.h -o t.pch; culprit-cc -include-pch t.pch main.c table.c -o prog";
    quietly(&project, script);
    assert_records(&project, "./prog", BOTH);
}

#[test]
fn response_files_are_understood() {
    let project = table_project();
    project.write("compile.rsp", "-Werror -c\r\n@sources.rsp\r\n");
    project.write("sources.rsp", "\"table.c\" -o 'the table.o'");
    project.write("link.rsp", "main.c the\\ table.o -o prog");
    quietly(&project, "culprit-cc @compile.rsp; culprit-cc @link.rsp");
    assert_records(&project, "./prog", BOTH);
}

#[test]
fn arguments_need_not_be_utf8() {
    let project = table_project();
    let source = OsStr::from_bytes(b"t\xe4ble.c");
    fs::rename(project.path("table.c"), project.path(source)).unwrap();
    succeed(project.culprit("cc main.c -o prog").arg(source).arg(OsStr::from_bytes(b"-DX=\xff")));
    assert_records(&project, "./prog", BOTH);
}

#[test]
fn variables_are_described_only_if_the_user_asked() {
    let project = table_project();
    for (flags, expected) in [("", false), ("-g -g0", false), ("-g", true)] {
        let script = format!("culprit-cc {flags} table.c main.c; readelf --debug-dump=info a.out");
        assert_eq!(quietly(&project, &script).contains("DW_TAG_variable"), expected, "{flags}");
    }
}

#[test]
fn a_compiler_that_cannot_load_the_plugin_is_named_in_one_message() {
    let project = table_project();
    project.write("old-clang", "#!/bin/sh\necho 'Debian clang version 14.0.6'\n");
    quietly(&project, "chmod +x old-clang");
    let wanted = format!("clang {}", env!("CULPRIT_LLVM_MAJOR"));
    for (compiler, cause) in
        [("./old-clang", "is clang 14.0.6"), ("gcc", "not clang"), ("./absent", "No such file")]
    {
        let output =
            project.culprit("cc -c table.c").env("CULPRIT_CLANG", compiler).output().unwrap();
        let message = text(&output.stderr);
        assert_eq!((output.status.code(), message.lines().count()), (Some(1), 1), "{message}");
        assert!(message.contains(cause) && message.contains(&wanted), "{message}");
    }
}
