//! `CC=culprit-cc`, with nothing else changed.

use crate::*;

fn build(script: &str) -> Project {
    let project = table_project();
    succeed(shell(&project, script).env("CC", "culprit-cc").env("CXX", "culprit-c++"));
    project
}

#[test]
fn make_builds_in_parallel() {
    assert_records(&build("make -j4 -f plain.mk"), "./prog", BOTH);
}

#[test]
fn cmake_builds_a_project_of_c_and_cxx() {
    let project = build("cmake -B out -G Ninja -DCMAKE_BUILD_TYPE=Release; cmake --build out");
    assert_records(&project, "./out/prog", LIBRARY_ONLY);
}

#[test]
fn meson_builds_with_warnings_as_errors() {
    assert_records(&build("meson setup out; meson compile -C out"), "./out/prog", BOTH);
}

#[test]
fn autoconf_and_libtool_build_and_their_probes_leave_no_runs() {
    let project = build("autoreconf --install; ./configure --prefix=\"$PWD/usr\"; make install");
    assert_records(&project, "./usr/bin/prog", BOTH);
}

#[test]
fn the_cxx_subcommand_stands_in_for_the_link() {
    let project = build("culprit cc -c table.c; culprit c++ -O2 mixed.cpp table.o -o prog");
    assert_records(&project, "./prog", LIBRARY_ONLY);
}

#[test]
fn plain_clang_builds_with_our_flags() {
    let project = table_project();
    quietly(
        &project,
        "clang -Werror $(culprit flags) -c table.c
         clang -Werror $(culprit flags) main.c table.o $(culprit flags --link) -o prog
         clang -Werror $(culprit flags) main.c table.c -o once
         clang -Werror $(culprit flags --no-link) -x c-header table.h -o table.pch
         culprit-cc $(culprit flags --link) main.c table.c -o twice",
    );
    assert_records(&project, "./prog", BOTH);
    assert_records(&project, "./once", BOTH);
    assert_records(&project, "./twice", BOTH);
}

/// `compiler` must reuse an object when nothing changed, and never when a setting did.
fn assert_ccache_is_never_stale(compiler: &str) {
    let project = table_project();
    symlink(quietly(&project, "command -v ccache").trim(), project.path("clang")).unwrap();
    let object = |settings: &str| {
        // ccache distrusts a file that has only just been written.
        quietly(&project, &format!("touch -d yesterday *.[ch]; {settings} {compiler} -c table.c"));
        fs::read(project.path("table.o")).unwrap()
    };
    let hits =
        || quietly(&project, "ccache --print-stats | awk '/_cache_hit/ {n += $2} END {print n}'");

    let full = object("");
    assert!(object("") == full);
    assert_eq!(hits(), "1\n");
    assert!(object("CULPRIT_PROFILE=light") != full);
    project.write("only", "fun:find\n");
    let find = object("CULPRIT_ONLY=only");
    project.write("only", "fun:table_get\n");
    assert!(find != full && object("CULPRIT_ONLY=only") != find);
    assert_eq!(hits(), "1\n");

    assert!(object("") == full);
    quietly(&project, &format!("{compiler} main.c table.o -o prog"));
    assert_records(&project, "./prog", BOTH);
}

#[test]
fn ccache_in_front_sees_our_settings() {
    assert_ccache_is_never_stale("CCACHE_SLOPPINESS=time_macros ccache culprit-cc");
}

#[test]
fn ccache_behind_sees_our_settings() {
    assert_ccache_is_never_stale("CULPRIT_CLANG=./clang culprit-cc");
}
