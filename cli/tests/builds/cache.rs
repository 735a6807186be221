//! Unpacking the plugin and the runtime.

use crate::*;

#[test]
fn many_compilers_may_start_on_an_empty_cache() {
    let project = table_project();
    quietly(
        &project,
        "export XDG_CACHE_HOME=$PWD/cache
         seq 8 | xargs -P8 -I{} culprit-cc -c table.c -o {}.o
         rm cache/culprit/*/*.a; truncate -s 10 cache/culprit/*/*.so
         culprit-cc main.c 8.o -o prog",
    );
    assert_records(&project, "./prog", BOTH);
}

#[test]
fn a_cache_that_cannot_be_used_is_passed_over() {
    let project = table_project();
    quietly(&project, "mkdir -p tmp open/culprit 'my home'; chmod 777 open/culprit");
    for environment in [
        "",
        "HOME=$PWD/absent",
        "HOME=$PWD/main.c XDG_CACHE_HOME=$PWD/main.c",
        "XDG_CACHE_HOME=$PWD/open",
        "HOME=\"$PWD/my home\"",
    ] {
        let script =
            format!("env -u HOME -u XDG_CACHE_HOME TMPDIR=$PWD/tmp {environment} culprit flags");
        let flags = quietly(&project, &script);
        let plugin = format!("-fpass-plugin={}/culprit-", project.path("tmp").display());
        assert!(flags.contains(&plugin), "{environment}: {flags}");
    }
    quietly(
        &project,
        "env -u XDG_CACHE_HOME HOME=\"$PWD/my home\" culprit-cc main.c table.c -o prog",
    );
    assert_records(&project, "./prog", BOTH);
}
