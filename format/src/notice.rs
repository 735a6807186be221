//! What compiled code tells the runtime of its own doings, which no wrapped call would show.
//!
//! The pass adds calls of `void __culprit_notice(uint32_t event, const void *place, const char *kind)`.
//! Both pointers are null except for [`CHECK_FAILED`].

pub const SYMBOL: &str = "__culprit_notice";

/// One of UndefinedBehaviorSanitizer's handlers is about to be called. `place` is the check's source
/// location, if it has one, and `kind` names the check.
pub const CHECK_FAILED: u32 = 0;
/// A seccomp filter is about to be installed.
pub const CONFINING: u32 = 1;
/// A process that shares this one's memory is about to start, as by `vfork`.
pub const SHARING_MEMORY: u32 = 2;
/// The process is about to run another program.
pub const EXECUTING: u32 = 3;
pub const EXECUTION_FAILED: u32 = 4;
/// This function is one that the C library, C++'s or OpenMP's calls in a thread of its own making.
pub const THREAD_STARTED: u32 = 5;

/// The sanitizers' hooks that the runtime defines. The pass moves a program's own definition to this
/// prefix and the hook's name, where the runtime calls it.
pub const HOOKS: [&str; 2] = ["__ubsan_on_report", "__sanitizer_on_print"];
pub const OWN_HOOK_PREFIX: &str = "__culprit_own";
