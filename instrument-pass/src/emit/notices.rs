//! Adds the calls that [`culprit_format::notice`] describes.

use culprit_format::notice::{self, SYMBOL};

use crate::llvm::{Builder, Function, Module, Operation, Value};

const PR_SET_SECCOMP: i64 = 22;
const SYS_PRCTL: i64 = 157;
const SYS_SECCOMP: i64 = 317;
const HANDLER_PREFIX: &str = "__ubsan_handle_";

pub fn insert(module: &Module) {
    let notifier = Notifier { module, builder: Builder::new(module) };
    for function in module.functions().collect::<Vec<_>>() {
        if !function.is_defined() {
            calls_of(function).into_iter().for_each(|call| notifier.around(call, function));
        } else if starts_thread(function)
            && let Some(first) = function.blocks().next().and_then(|entry| entry.first_code())
        {
            notifier.before(first, notice::THREAD_STARTED, None, None);
        }
    }
}

struct Notifier<'a, 'm> {
    module: &'a Module<'m>,
    builder: Builder<'a, 'm>,
}

impl<'m> Notifier<'_, 'm> {
    fn around(&self, call: Value<'m>, callee: Function<'m>) {
        let name = callee.value().name();
        let number = |index| call.arguments().nth(index).and_then(Value::integer);
        let event = match (&*name, number(0), number(1)) {
            ("seccomp_load" | "minijail_enter", ..)
            | ("prctl", Some(PR_SET_SECCOMP), _)
            | ("syscall", Some(SYS_PRCTL), Some(PR_SET_SECCOMP))
            // The operations above these two only ask what the kernel supports.
            | ("syscall", Some(SYS_SECCOMP), None | Some(0 | 1)) => notice::CONFINING,
            ("vfork" | "clone", ..) => notice::SHARING_MEMORY,
            ("execl" | "execle" | "execlp" | "execv" | "execve" | "execveat", ..)
            | ("execvp" | "execvpe" | "fexecve", ..) => notice::EXECUTING,
            _ => {
                if let Some(handler) = name.strip_prefix(HANDLER_PREFIX) {
                    self.before_handler(call, handler);
                }
                return;
            }
        };
        self.before(call, event, None, None);
        if event == notice::EXECUTING
            && !call.is_musttail()
            && let Some(next) = call.next()
        {
            self.before(next, notice::EXECUTION_FAILED, None, None);
        }
    }

    fn before_handler(&self, call: Value<'m>, handler: &str) {
        let check = handler.trim_end_matches("_abort").trim_end_matches("_minimal");
        let (kind, place) = match check.trim_end_matches("_v1") {
            // The first is called on a miss in a cache, and the others have no place of their own.
            "dynamic_type_cache_miss" | "cfi_check_fail" | "cfi_bad_type" => return,
            "add_overflow" | "sub_overflow" | "mul_overflow" | "negate_overflow" => {
                ("integer_overflow", 0)
            }
            check @ ("nonnull_return" | "nullability_return") => (check, 1),
            check => (check, 0),
        };
        let place = call.arguments().nth(place).filter(|place| place.is_pointer());
        let kind = self.module.literal(format!("{}\0", kind.replace('_', "-")).as_bytes());
        self.before(call, notice::CHECK_FAILED, place, Some(kind));
    }

    fn before(
        &self,
        next: Value<'m>,
        event: u32,
        place: Option<Value<'m>>,
        kind: Option<Value<'m>>,
    ) {
        let (int, pointer) = (self.module.int_type(), self.module.pointer_type());
        let notify = self.module.declare(SYMBOL, None, &[int, pointer, pointer]);
        let [place, kind] = [place, kind].map(|it| it.unwrap_or(self.module.constant(pointer, 0)));
        self.builder.before(next);
        let call =
            self.builder.call(notify, &[self.module.constant(int, event.into()), place, kind]);
        // Two failed checks must keep their two lines.
        self.module.add_attribute(call, "nomerge");
    }
}

fn calls_of(function: Function<'_>) -> Vec<Value<'_>> {
    function
        .value()
        .users()
        .filter(|user| user.callee().is_some_and(|it| it.value() == function.value()))
        .collect()
}

/// Threads that `pthread_create` starts from an instrumented module need no notice.
fn starts_thread(function: Function) -> bool {
    let name = function.value().name();
    let is_of_std_thread =
        name.starts_with("_ZNSt6thread11_State_impl") && name.ends_with("_M_runEv");
    let is_started_by = |user: Value| {
        user.callee()
            .is_some_and(|it| matches!(&*it.value().name(), "thrd_create" | "__kmpc_fork_call"))
    };
    // What a timer or a queue runs under SIGEV_THREAD.
    let takes_sigval = function.parameters().count() == 1
        && function.instructions().next().is_some_and(|first| match first.operation() {
            Operation::Local { contents, .. } => contents.struct_name() == Some("union.sigval"),
            _ => false,
        });
    is_of_std_thread || takes_sigval || function.value().users().any(is_started_by)
}
