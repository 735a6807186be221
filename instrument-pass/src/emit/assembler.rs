//! The machine code of each probe. [`culprit_format::light`] and [`culprit_format::full`] describe
//! it, since the runtime reads it too.

use std::mem::offset_of;

use culprit_format::counters::{Cell, Range, Window};
use culprit_format::dump::Header;
use culprit_format::sites::Relation;
use culprit_format::{full, light, names};

use super::probes::Outcomes;
use crate::llvm::{Builder, Cast, Fork, Function, Module, Operation, Value};

/// With `memory`, no access of the program's moves across a probe.
const CLOBBERS: &str = "~{memory},~{flags}";
const RUNTIME_CLOBBERS: &str = "~{r10},~{r11},~{xmm13},~{xmm14},~{xmm15}";
const CLOCK: usize = offset_of!(Header, clock);
/// The opcodes of two conditional jumps.
const EQUAL: u8 = 0x84;
const NOT_BELOW: u8 = 0x83;
const TOP_OF_LAST: usize = offset_of!(Cell, last) + 7;

// A probe passes the runtime the address of its last time.
const _: () = assert!(offset_of!(Cell, last) == 0 && offset_of!(Window, least) == 0);

/// Emits the probes of one function. Each method takes the call that [`super::probes::Probe`]
/// describes, and leaves it unused.
pub struct Assembler<'a, 'm> {
    module: &'a Module<'m>,
    pub builder: Builder<'a, 'm>,
    is_optimized: bool,
}

/// What a `full` probe does when the runtime overrules it.
#[derive(Clone, Copy)]
enum Forced {
    Nothing,
    /// Sets its result.
    Flips,
    /// Jumps to its label.
    Leaves,
}

/// The pieces of a `full` probe.
struct Parts {
    /// Sets the flags, for the jump `is_news`.
    test: String,
    is_news: u8,
    /// Jumps to `5f` if there is more to record than the time.
    is_usual: String,
    /// The operand for the counter's last time.
    last: String,
    preamble: String,
    /// Loads `r10` for `symbol`.
    subject: String,
    symbol: &'static str,
    is_condition: bool,
}

impl<'a, 'm> Assembler<'a, 'm> {
    pub fn new(module: &'a Module<'m>, function: Function<'m>) -> Self {
        let is_optimized = !function.has_attribute("optnone");
        Self { module, builder: Builder::new(module), is_optimized }
    }

    pub fn flag(&self, call: Value<'m>) {
        let mut outcome = self.builder.add(self.chosen(call, None), call.operand(4));
        if outcome.integer().is_none() {
            // In the large code model LLVM would fold the sum into an instruction that cannot take
            // the counters' relocation.
            outcome =
                self.builder.assembly(String::new(), "=r,0", Some(outcome.type_of()), &[outcome]);
        }
        let flag = self.builder.offset(call.operand(0), outcome);
        let (mark, group) = (light::MARK, call.operand(5).integer().expect("a constant group"));
        let usual = format!("cmpb $$0, $0; {}", jump_to_stub(EQUAL));
        let stub =
            format!("2: movb $$1, $0; .byte 0xe9; .long 1b - . - 4; .byte {mark}; .short {group}");
        let code = if self.is_optimized {
            outlined(&usual, &stub)
        } else {
            format!("{usual}\n1: jmp 3f\n{stub}\n3:")
        };
        self.builder.assembly(code, &format!("*m,{CLOBBERS}"), None, &[flag]);
    }

    pub fn outcome(&self, call: Value<'m>) {
        let (cells, outcome) = (call.operand(0), call.operand(1));
        let never = self.module.constant(self.module.bool_type(), 0);
        if call.users().next().is_none() {
            match tested_for_null(outcome).filter(|_| self.is_optimized) {
                Some(pointer) => self.pointer(cells, pointer),
                None => _ = self.cell(cells, outcome, Forced::Nothing),
            }
        } else if let Some(fork) = self.fork_of(call) {
            self.on_edges(fork, cells, |holds| (!holds).then_some(outcome));
            call.replace_uses(never);
        } else {
            call.replace_uses(self.flip(cells, outcome));
        }
    }

    pub fn choice(&self, call: Value<'m>) {
        let (cells, condition) = (call.operand(0), call.operand(1));
        if let Some(fork) = self.fork_of(call) {
            self.on_edges(fork, cells, |holds| Some(self.chosen(call, Some(holds))));
            return call.replace_uses(condition);
        }
        let flip = self.flip(cells, self.chosen(call, None));
        call.replace_uses(self.builder.xor(condition, flip));
    }

    /// The outcome of a flag or a choice, here or where its condition `holds`.
    fn chosen(&self, call: Value<'m>, holds: Option<bool>) -> Value<'m> {
        let outcomes = Outcomes::of(call.operand(3));
        let outcome_if = |holds| {
            let [apart, tied] = outcomes.given(holds).map(|it| self.module.word(it.into()));
            self.builder.select(call.operand(2), tied, apart)
        };
        match holds.or(call.operand(1).integer().map(|it| it != 0)) {
            Some(holds) => outcome_if(holds),
            None => self.builder.select(call.operand(1), outcome_if(true), outcome_if(false)),
        }
    }

    pub fn value(&self, call: Value<'m>, signed: bool) {
        let [range, value, window] = [0, 1, 2].map(|index| call.operand(index));
        assert!(range.is_constant() && window.is_constant(), "a computed counter");
        let (widen, half, narrow) = match (value.bits(), signed) {
            (Some(64), _) => ("movq", "", "movq %r10"),
            (_, true) => ("movslq", "", "movl %r10d"),
            (_, false) => ("movl", "d", "movl %r10d"),
        };
        let symbol = if signed { full::SIGNED_SYMBOL } else { full::UNSIGNED_SYMBOL };
        let (count, key) =
            (offset_of!(Window, count), if signed { "btcq $$63, %r11; " } else { "" });
        let resume = self.resume();
        let (greatest, not_least) = (offset_of!(Range, greatest), offset_of!(Range, not_least));
        let code = self.lay_out(Parts {
            test: format!(
                "{widen} $0, %r11{half}; subq ${{3:c}}(%rip), %r11; cmpq ${{3:c}}+{count}(%rip), %r11"
            ),
            is_news: NOT_BELOW,
            is_usual: format!(
                "{widen} $0, %r11{half}; {key}cmpq ${{2:c}}+{greatest}(%rip), %r11; ja 5f; \
                 notq %r11; cmpq ${{2:c}}+{not_least}(%rip), %r11; ja 5f; "
            ),
            last: "${2:c}(%rip)".to_owned(),
            preamble: format!("4: {narrow}, $0; jmp {resume}; .long ${{3:c}} - 2f, ${{2:c}} - 2f, 4b - 2f"),
            subject: format!("{widen} $0, %r10{half}"),
            symbol,
            is_condition: false,
        });
        let constraints = format!("=r,0,i,i,{RUNTIME_CLOBBERS},{CLOBBERS}");
        let operands = [value, range, window];
        call.replace_uses(self.builder.assembly(
            code,
            &constraints,
            Some(value.type_of()),
            &operands,
        ));
    }

    /// The commonest probe. Adding the pointer to the last time of "not null" carries only if the
    /// pointer is not null and that outcome is ongoing, or else if the pointer is next to -1, which
    /// then loses a tick.
    fn pointer(&self, cells: Value<'m>, pointer: Value<'m>) {
        assert!(cells.is_constant(), "a computed counter");
        let null = size_of::<Cell>();
        let code = self.lay_out(Parts {
            test: "movq ${0:c}(%rip), %r11; addq $1, %r11".to_owned(),
            is_news: NOT_BELOW,
            is_usual: format!(
                "leaq ${{0:c}}(%rip), %r10; testq $1, $1; jnz 4f; addq $${null}, %r10; \
                 cmpb $$0, {TOP_OF_LAST}(%r10); jne 1b; 4: "
            ),
            last: "(%r10)".to_owned(),
            preamble: ".long 1b - 2f".to_owned(),
            subject: String::new(),
            symbol: full::OUTCOME_SYMBOL,
            is_condition: false,
        });
        let constraints = format!("i,r,{RUNTIME_CLOBBERS},{CLOBBERS}");
        self.builder.assembly(code, &constraints, None, &[cells, pointer]);
    }

    fn fork_of(&self, call: Value<'m>) -> Option<Fork<'m>> {
        Fork::decided_by(call).filter(|_| self.is_optimized)
    }

    /// On an edge the outcome is known, and a forced probe simply jumps to the other edge. So the
    /// program's own branch is left as it was.
    fn on_edges(
        &self,
        fork: Fork<'m>,
        cells: Value<'m>,
        outcome_if: impl Fn(bool) -> Option<Value<'m>>,
    ) {
        let landings = fork.split_edges();
        for (edge, holds) in [true, false].into_iter().enumerate() {
            self.builder.before(fork.branch());
            let block = self.builder.start_block(landings[edge]);
            fork.branch().set_successor(edge, block);
            match outcome_if(holds).map(|outcome| self.cell(cells, outcome, Forced::Leaves)) {
                // SAFETY: it is the last thing that was built, and its only handle.
                Some(probe) => unsafe { probe.make_goto(landings[edge], landings[1 - edge]) },
                None => self.builder.jump(landings[edge]),
            }
        }
    }

    fn flip(&self, cells: Value<'m>, outcome: Value<'m>) -> Value<'m> {
        self.builder.resize(
            self.cell(cells, outcome, Forced::Flips),
            self.module.bool_type(),
            false,
        )
    }

    fn cell(&self, cells: Value<'m>, outcome: Value<'m>, forced: Forced) -> Value<'m> {
        assert!(cells.is_constant(), "a computed counter");
        let (builder, module) = (&self.builder, self.module);
        let first = usize::from(matches!(forced, Forced::Flips));
        let offset = builder.multiply(outcome, module.word(size_of::<Cell>() as u64));
        let (base, index) = (format!("${{{first}:c}}"), first + 1);
        let (mut operands, mut constraints) = (vec![cells], String::from("i"));
        let (test, last) = match offset.integer() {
            Some(offset) => (
                format!("cmpb $$0, {base}+{}(%rip)", offset as usize + TOP_OF_LAST),
                format!("{base}+{offset}(%rip)"),
            ),
            None => {
                operands.push(offset);
                constraints += ",r";
                (
                    format!("leaq {base}(%rip), %r10; cmpb $$0, {TOP_OF_LAST}(%r10,${index})"),
                    format!("(%r10,${index})"),
                )
            }
        };
        let resume = self.resume();
        let (preamble, result) = match forced {
            Forced::Nothing => (format!(".long {resume} - 2f"), None),
            Forced::Flips => {
                operands.push(module.constant(module.int_type(), 0));
                constraints = format!("=r,{constraints},0");
                (format!("4: movl $$1, $0; jmp {resume}; .long 4b - 2f"), Some(module.int_type()))
            }
            Forced::Leaves => {
                constraints += ",!i";
                (format!(".long ${{{}:l}} - 2f", operands.len()), None)
            }
        };
        let code = self.lay_out(Parts {
            test,
            is_news: EQUAL,
            is_usual: String::new(),
            subject: format!("leaq {last}, %r10"),
            last,
            preamble,
            symbol: full::OUTCOME_SYMBOL,
            is_condition: !matches!(forced, Forced::Nothing),
        });
        builder.assembly(
            code,
            &format!("{constraints},{RUNTIME_CLOBBERS},{CLOBBERS}"),
            result,
            &operands,
        )
    }

    /// The label after a `full` probe, as its stub names it.
    fn resume(&self) -> &'static str {
        if self.is_optimized { "1b" } else { "1f" }
    }

    fn lay_out(&self, parts: Parts) -> String {
        let Parts { test, is_news, is_usual, last, preamble, subject, symbol, is_condition } =
            parts;
        let (resume, header) = (self.resume(), names::HEADER_SYMBOL);
        let timed =
            format!("{}+{}", full::TIMED_SYMBOL, usize::from(is_condition) * size_of::<u64>());
        // One comparison finds a last time that is 0, or after the timed part.
        let stamp = format!(
            "{is_usual}movq {last}, %r11; decq %r11; cmpq {timed}(%rip), %r11; jae 5f; \
             movq {header}+{CLOCK}(%rip), %r11; incq %r11; movq %r11, {header}+{CLOCK}(%rip); \
             movq %r11, {last}; jmp {resume}"
        );
        let detour = format!("5: {subject}; leaq {resume}(%rip), %r11; jmp {symbol}");
        if self.is_optimized {
            let usual = format!("{test}; {}", jump_to_stub(is_news));
            return outlined(&usual, &format!("{preamble}\n2: {stamp}\n{detour}"));
        }
        // A debugger cannot step through code outside the function. And such builds are mostly timed.
        let is_known = if is_news == EQUAL { "ne" } else { "b" };
        format!("{test}; j{is_known} 1f; {stamp}\n{preamble}\n2:\n{detour}; .long 2b - 1f\n1:")
    }
}

/// The pointer, if the outcome is 1 when that is null and otherwise 0.
fn tested_for_null(outcome: Value<'_>) -> Option<Value<'_>> {
    let Operation::Cast { cast: Cast::ZeroExtend, operand } = outcome.operation() else {
        return None;
    };
    match operand.operation() {
        Operation::Compare { relation: Some(Relation::Equal), left, right, .. } => {
            matches!(right.operation(), Operation::Null).then_some(left)
        }
        _ => None,
    }
}

/// As data, which no assembler shortens or pads.
fn jump_to_stub(opcode: u8) -> String {
    format!(".byte 0x0f, {opcode}; .long 2f - 1f")
}

fn outlined(usual: &str, stub: &str) -> String {
    format!("{usual}\n1:\n.subsection 1\n{stub}\n.previous")
}
