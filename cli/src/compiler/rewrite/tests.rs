use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use super::*;

fn response_file(path: &Path) -> Option<Vec<u8>> {
    match path.to_str()? {
        "compile.rsp" => Some(b"-c \"my file.c\" @debug.rsp".into()),
        "debug.rsp" => Some(b"-g3".into()),
        "linker.rsp" => Some(b"-r a.o b.o".into()),
        "loop.rsp" => Some(b"-E @loop.rsp".into()),
        _ => None,
    }
}

fn words(line: &str) -> Vec<OsString> {
    line.split_whitespace().map(OsString::from).collect()
}

fn read(line: &str) -> Request {
    Request::read(&words(line), &response_file)
}

fn rewritten(arguments: Vec<OsString>) -> Vec<OsString> {
    let kit = Kit { folder: "/kit".into() };
    let request = Request::read(&arguments, &response_file);
    rewrite(arguments, &request, &Additions { kit: &kit, settings: 7, ccache_header: None })
}

#[test]
fn real_command_lines_get_what_they_need_and_no_more() {
    const PROBES: &str = "-fpass-plugin=/kit/libculprit_pass.so";
    const RUNTIME: &str = "/kit/libculprit_runtime.a";
    const INERT: &str = "/kit/libculprit_inert.a";
    const BUILD_ID: &str = "-Wl,--build-id";
    let table: &[(&str, &[&str])] = &[
        ("-O2 a.c b.c -o prog -lm", &[PROBES, "-g", RUNTIME, BUILD_ID]),
        ("-DHAVE_CONFIG_H -I. -g -O2 -MT a.lo -MD -MP -MF .deps/a.Tpo -c a.c -o a.o", &[PROBES]),
        ("-O3 -MD -MT x.c.o -MF x.c.o.d -o x.c.o -c /src/x.c", &[PROBES, "-g"]),
        ("-g -g0 -S a.cpp", &[PROBES, "-g"]),
        ("-gline-tables-only -c a.c", &[PROBES, "-g"]),
        ("-ffreestanding -c a.i", &[PROBES, "-g"]),
        ("-x c - -o prog", &[PROBES, "-g", RUNTIME, BUILD_ID]),
        ("-xc table.inc -x none b.o -gdwarf-4", &[PROBES, RUNTIME, BUILD_ID]),
        ("a.c -o -c", &[PROBES, "-g", RUNTIME, BUILD_ID]),
        ("a.o -Xlinker -E -o a.c", &[RUNTIME, BUILD_ID]),
        ("-shared -fPIC a.o -Wl,-soname -Wl,liba.so.1 -o liba.so.1.0", &[RUNTIME, BUILD_ID]),
        ("-shared -Wl,--whole-archive,liba.a,--no-whole-archive", &[RUNTIME, BUILD_ID]),
        ("-L. -lmain", &[RUNTIME, BUILD_ID]),
        ("-shared -nostdlib crti.o a.o -lstdc++ -lc -lgcc_s crtn.o", &[RUNTIME, BUILD_ID]),
        ("-nostdlib -static -T kernel.ld start.o", &[INERT]),
        ("-o conftest -g -O2 conftest.c libinstrumented.a", &[RUNTIME, BUILD_ID]),
        ("-r a.c b.o -o joined.o", &[PROBES, "-g"]),
        ("-nostdlib -Wl,-r a.o b.o -o joined.o", &[]),
        ("-c start.S", &[]),
        ("-x assembler -c a.c", &[]),
        ("-c a.bc", &[]),
        ("-x c-header all.h -o all.pch", &[]),
        ("all.h", &[]),
        ("-E -dM a.c", &[]),
        ("-MM a.c", &[]),
        ("-fsyntax-only a.c", &[]),
        ("@compile.rsp", &[PROBES]),
        ("@loop.rsp", &[]),
        ("-nostdlib -Wl,@linker.rsp", &[]),
    ];
    for (line, expected) in table {
        let command = rewritten(words(line));
        let given = words(line);
        assert!(command.windows(given.len()).any(|part| part == given), "{line}: {command:?}");
        let count = |list: &[OsString], flag| list.iter().filter(|word| *word == flag).count();
        let added: Vec<_> = [PROBES, "-g", RUNTIME, INERT, BUILD_ID]
            .into_iter()
            .filter(|&flag| count(&command, flag) > count(&given, flag))
            .collect();
        assert_eq!(added, *expected, "{line}");
    }
}

#[test]
fn questions_and_broken_lines_are_left_to_clang() {
    let lines = ["", "-v", "--version a.c", "-print-prog-name=ld", "-O2 -dumpmachine", "a.c -o"];
    for line in lines {
        assert_eq!(read(line).stage, Stage::Query, "{line}");
    }
}

#[test]
fn code_for_another_machine_is_recognised() {
    for line in ["-m32 a.c", "--target=wasm32-wasi a.c", "-target thumbv7m-none-eabi a.c"] {
        assert!(read(line).foreign_target.is_some(), "{line}");
    }
    let native = format!("--target={}-linux-gnu a.c", std::env::consts::ARCH);
    for line in ["-m32 -m64 a.c", &native] {
        assert_eq!(read(line).foreign_target, None, "{line}");
    }
}

#[test]
fn our_flags_stay_before_the_end_of_options() {
    let command = rewritten(words("-c -- a.c"));
    assert!(command.ends_with(&words("--end-no-unused-arguments -- a.c")), "{command:?}");
}

#[test]
fn a_name_that_is_not_utf8_is_still_a_source() {
    let name = OsString::from_vec(b"caf\xe9.c".into());
    let command = rewritten(vec![name.clone()]);
    assert!(command.contains(&name) && command.contains(&"-fno-discard-value-names".into()));
}
