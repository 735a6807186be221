//! Turns the calls that stood for probes into machine code, once the optimizer is done.
//!
//! A probe is inline assembly: a test, and a jump to a stub that lies after the function's own
//! code. Written as IR, each would add two blocks and a call, at a great cost in compile time and
//! in registers.

use std::mem::offset_of;

use culprit_format::counters::{Cell, Range};
use culprit_format::dump::Header;
use culprit_format::{light, names};

use super::probes::Probe;
use super::table;
use crate::error::rewriting;
use crate::llvm::{Builder, Function, Module, Operation, Value};
use crate::omissions;

/// With `memory`, no access of the program's moves across a probe.
const CLOBBERS: &str = "~{memory},~{flags}";
const CLOCK: usize = offset_of!(Header, clock);

/// Lowers the probes of one function.
struct Lowerer<'a, 'm> {
    module: &'a Module<'m>,
    builder: Builder<'a, 'm>,
    is_optimized: bool,
}

/// A function's copy of the clock. Probes store the clock but do not load it, since each would then
/// wait for the one before. Only a call can advance it otherwise.
struct Now<'m> {
    local: Value<'m>,
    readings: Vec<Value<'m>>,
}

pub fn lower(module: &Module) {
    let declared = Probe::ALL
        .map(|probe| module.function(probe.name()).map(|function| (function.value(), probe)));
    let as_probe = |call| match Value::operation(call) {
        Operation::Call { callee } => declared
            .iter()
            .flatten()
            .find(|(known, _)| *known == callee)
            .map(|(_, probe)| (call, *probe)),
        _ => None,
    };
    for function in module.functions() {
        let probes: Vec<_> = function.instructions().filter_map(as_probe).collect();
        if !probes.is_empty() {
            let calls = function
                .instructions()
                .filter(|each| each.is_real_call() && as_probe(*each).is_none())
                .collect();
            let is_optimized = !function.has_attribute("optnone");
            let lowerer = Lowerer { module, builder: Builder::new(module), is_optimized };
            match rewriting(function, || lowerer.function(function, &probes, calls)) {
                // SAFETY: no handle to a probe, or to the clock's local, is used again.
                Ok(now) => unsafe { lowerer.finish(probes, now) },
                Err(fault) => {
                    // A twin has probes only by inlining, and loses nothing with them.
                    if !function.is_twin() {
                        omissions::note_function(module, function, fault);
                    }
                    probes.iter().for_each(|(call, probe)| lowerer.bypass(*call, *probe));
                    // SAFETY: likewise.
                    unsafe { lowerer.finish(probes, None) };
                }
            }
        }
    }
}

impl<'m> Lowerer<'_, 'm> {
    /// Puts code beside each probe's call, which is left unused.
    fn function(
        &self,
        function: Function<'m>,
        probes: &[(Value<'m>, Probe)],
        calls: Vec<Value<'m>>,
    ) -> Option<Now<'m>> {
        let is_timed = probes.iter().any(|(_, probe)| *probe != Probe::Flag);
        let now = is_timed.then(|| self.keep_time(function, calls));
        for (call, probe) in probes.iter().copied() {
            self.builder.before(call);
            match (probe, &now) {
                (Probe::Outcome, Some(now)) => call.replace_uses(self.outcome(call, now)),
                (Probe::Value { signed }, Some(now)) => {
                    call.replace_uses(self.value(call, signed, now))
                }
                _ => self.flag(call),
            }
        }
        now
    }

    /// Lets the program go on as if nothing were ever forced.
    fn bypass(&self, call: Value<'m>, probe: Probe) {
        match probe {
            Probe::Flag => {}
            Probe::Outcome => call.replace_uses(self.module.constant(self.module.bool_type(), 0)),
            Probe::Value { .. } => call.replace_uses(call.operand(1)),
        }
    }

    /// Erases the calls, and moves the clock's copy into registers.
    ///
    /// # Safety
    /// No handle to a call, to the copy, or to a load or store of it may be used afterwards.
    unsafe fn finish(&self, probes: Vec<(Value<'m>, Probe)>, now: Option<Now<'m>>) {
        // SAFETY: the caller vouches for the handles.
        unsafe {
            probes.into_iter().for_each(|(call, _)| self.builder.erase(call));
            if let Some(Now { local, readings }) = now {
                self.builder.promote(local);
                // One that nothing needs would still keep the call before it from being a tail call.
                let unused = readings.into_iter().filter(|it| it.users().next().is_none());
                unused.for_each(|reading| self.builder.erase(reading));
            }
        }
    }

    /// Reads the clock when the function starts, and after each call.
    fn keep_time(&self, function: Function<'m>, calls: Vec<Value<'m>>) -> Now<'m> {
        let (builder, module) = (&self.builder, self.module);
        let start = function.instructions().next().expect("a function with probes has code");
        let mut resumptions = vec![start];
        for call in calls {
            resumptions.extend(call.next().filter(|_| !call.is_musttail()));
            resumptions.extend(call.successors().filter_map(|target| target.first_code()));
        }
        builder.before(start);
        let local = builder.local(module.word_type());
        let read_before = |next| {
            builder.before(next);
            let clock = builder.offset(table::header(module), module.word(CLOCK as u64));
            let reading = builder.load(module.word_type(), clock);
            builder.store(local, reading);
            reading
        };
        Now { local, readings: resumptions.into_iter().map(read_before).collect() }
    }

    /// [`culprit_format::light`] describes this code, which the runtime must be able to recognize.
    fn flag(&self, call: Value<'m>) {
        let mut outcome = call.operand(1);
        if outcome.integer().is_none() {
            // In the large code model LLVM would fold the sum into an instruction that cannot take
            // the counters' relocation.
            outcome =
                self.builder.assembly(String::new(), "=r,0", Some(outcome.type_of()), &[outcome]);
        }
        let flag = self.builder.offset(call.operand(0), outcome);
        let (mark, group) = (light::MARK, call.operand(2).integer().expect("a constant group"));
        // The jumps are given as data, which no assembler shortens or pads.
        let code = self.with_stub(
            "cmpb $$0, $0; .byte 0x0f, 0x84; .long 2f - 1f",
            &format!("movb $$1, $0; .byte 0xe9; .long 1b - . - 4; .byte {mark}; .short {group}"),
        );
        self.builder.assembly(code, &format!("*m,{CLOBBERS}"), None, &[flag]);
    }

    fn outcome(&self, call: Value<'m>, now: &Now<'m>) -> Value<'m> {
        let (builder, module) = (&self.builder, self.module);
        let bytes = builder.multiply(call.operand(1), module.word(size_of::<Cell>() as u64));
        let last = self.field(builder.offset(call.operand(0), bytes), offset_of!(Cell, last));
        let keep_edge = if call.users().next().is_some() { "; xorl %r10d, %r10d" } else { "" };
        let code = self.with_stub(
            &format!("incq $0; cmpq $$0, $3; {{disp32}} je 2f; {}{keep_edge}", stamp("$3")),
            &detour("$3", names::NEW_OUTCOME_SYMBOL),
        );
        let flip = self.timed(code, "=r,={r10},0,*m,~{r11}", now, &[last]);
        builder.resize(flip, module.bool_type(), false)
    }

    fn value(&self, call: Value<'m>, signed: bool, now: &Now<'m>) -> Value<'m> {
        let fields = [
            offset_of!(Range, times.last),
            offset_of!(Range, greatest),
            offset_of!(Range, not_least),
        ];
        let [last, greatest, not_least] = fields.map(|offset| self.field(call.operand(0), offset));
        let (make_key, slow_path) = if signed {
            ("movq %r9, %r11; btcq $$63, %r11", names::NEW_SIGNED_SYMBOL)
        } else {
            ("movq %r9, %r11", names::NEW_UNSIGNED_SYMBOL)
        };
        let check = "cmpq $5, %r11; {disp32} ja 2f; notq %r11; cmpq $6, %r11; {disp32} ja 2f";
        let code = self.with_stub(
            &format!("incq $0; {make_key}; {check}; {}", stamp("$4")),
            &detour("$4", slow_path),
        );
        self.timed(
            code,
            "=r,={r9},0,1,*m,*m,*m,~{r10},~{r11}",
            now,
            &[call.operand(1), last, greatest, not_least],
        )
    }

    /// Emits code whose first operand, in and out, is the time. Returns its other result.
    fn timed(
        &self,
        code: String,
        constraints: &str,
        now: &Now<'m>,
        operands: &[Value<'m>],
    ) -> Value<'m> {
        let (builder, word) = (&self.builder, self.module.word_type());
        let operands = [&[builder.load(word, now.local)], operands].concat();
        let results = builder.assembly(
            code,
            &format!("{constraints},{CLOBBERS}"),
            Some(self.module.pair_type(word)),
            &operands,
        );
        builder.store(now.local, builder.result(results, 0));
        builder.result(results, 1)
    }

    /// `usual` may jump to `2f`, where `stub` is, and that may come back to `1b`. A debugger cannot
    /// step through code outside the function, so at `-O0` the stub stays inside.
    fn with_stub(&self, usual: &str, stub: &str) -> String {
        if self.is_optimized {
            format!("{usual}\n1:\n.subsection 1\n2: {stub}\n.previous")
        } else {
            format!("{usual}\n1: jmp 3f\n2: {stub}\n3:")
        }
    }

    fn field(&self, counter: Value<'m>, offset: usize) -> Value<'m> {
        if offset == 0 {
            counter
        } else {
            self.builder.offset(counter, self.module.word(offset as u64))
        }
    }
}

// A probe passes the runtime the address of the time that it would have written.
const _: () = assert!(offset_of!(Cell, last) == 0 && offset_of!(Range, times.last) == 0);

fn stamp(last: &str) -> String {
    format!("movq $0, {}+{CLOCK}(%rip); movq $0, {last}", names::HEADER_SYMBOL)
}

fn detour(counter: &str, symbol: &str) -> String {
    format!("leaq {counter}, %r10; leaq 1b(%rip), %r11; jmp {symbol}")
}
