//! `culprit_format` as released.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::str::FromStr;

use culprit_format::{VERSION, control, counters, dump, light, limit, marks, names, sites, table};

const _: u64 = control::rewrite::REPLACE;
const _: u64 = control::rewrite::ADD;
const _: u64 = control::rewrite::DOUBLE;
const _: u64 = control::rewrite::HALVE;
const _: u32 = control::outcome::ENDED;
const _: u32 = control::outcome::TIMED_OUT;
const _: u32 = control::outcome::NOT_STARTED;
const _: [u8; 8] = control::MAGIC;
const _: usize = control::MAX_FORCES;
const _: usize = control::MAX_ARGUMENT_BYTES;
function!(counters::key_of_signed: fn(i64) -> u64);
function!(counters::signed_of_key: fn(u64) -> i64);
const _: u32 = dump::ending::UNFINISHED;
const _: u32 = dump::ending::EXIT;
const _: u32 = dump::ending::SIGNAL;
const _: u32 = dump::ending::SANITIZER;
const _: u32 = dump::ending::KILLED;
const _: u32 = dump::ending::MARKED;
const _: [u8; 8] = dump::MAGIC;
const _: usize = dump::PAGE;
const _: usize = dump::MAX_FRAMES;
const _: usize = dump::MAX_HISTORY_FRAMES;
same_type!(dump::Stack<2>, [u64; 2]);
function!(dump::module_id: fn(Option<&[u8]>, &[u8]) -> [u8; 16]);
const _: u8 = light::MARK;
function!(light::probe_at: fn(&[u8], usize) -> Option<light::Probe>);
const _: u64 = limit::DEFAULT;
function!(limit::parse: fn(&[u8]) -> Option<u64>);
function!(limit::passing_weight: fn(u64, u64) -> Option<u32>);
const _: u32 = marks::marking::NONE;
const _: u32 = marks::marking::MARKS;
const _: [u8; 8] = marks::MAGIC;
const _: usize = marks::LISTED_OPEN_RUNS;
const _: usize = marks::MAX_WORD_BYTES;
function!(marks::words: fn(&[u8]) yields (usize, u64));
const _: &str = names::SITES_SECTION;
const _: &str = names::COUNTERS_SECTION;
const _: &str = names::HEADER_SECTION;
const _: &str = names::HEADER_SYMBOL;
const _: &str = names::NEW_OUTCOME_SYMBOL;
const _: &str = names::NEW_UNSIGNED_SYMBOL;
const _: &str = names::NEW_SIGNED_SYMBOL;
const _: &str = names::DEFAULT_STORE_SYMBOL;
const _: &str = names::STORE_VARIABLE;
const _: &str = names::CONTROL_VARIABLE;
const _: &str = names::LIMIT_VARIABLE;
const _: &str = names::EXPLAIN_VARIABLE;
const _: &str = names::DEFAULT_STORE;
const _: &str = names::DUMPS_FOLDER;
const _: &str = names::MODULES_FOLDER;
const _: &str = names::USAGE_FILE;
const _: usize = sites::MAX_PAYLOAD_BYTES;
function!(sites::entries: fn(&[u8]) yields Result<sites::Entry, sites::TableError>);
function!(sites::unit_id: fn(&[u8]) -> u64);
const _: [u8; 8] = table::ENTRY_MAGIC;
const _: [u8; 8] = table::FILE_MAGIC;
const _: usize = table::ENTRY_ALIGNMENT;
const _: u8 = table::LIGHT_PAYLOAD_START;
const _: u32 = VERSION;

literal!(control::Force {
    unit: u64,
    offset: u64,
    least: u64,
    greatest: u64,
    rewrite: u64,
    operand: u64,
});
traits!(control::Force: Debug, Default, Eq, Send, Sync, bytemuck::Pod);
function!(control::Force::rewritten: fn(&control::Force, u64) -> Option<u64>);

literal!(control::Control {
    magic: [u8; 8],
    version: u32,
    force_count: u32,
    forces: [control::Force; 64],
    forcible: u64,
    force_from: u64,
    force_until: u64,
    files_made: u64,
    offer: control::Offer,
    job: control::Job,
});
traits!(control::Control: Debug, Send, Sync, bytemuck::Pod);

literal!(control::Offer {
    open: u64,
    device: u64,
    inode: u64,
    requests: [u8; 64],
    replies: [u8; 64],
});
traits!(control::Offer: Debug, Send, Sync, bytemuck::Pod);

literal!(control::Job {
    timeout_milliseconds: u32,
    argument_bytes: u32,
    stdin: [u8; 4096],
    arguments: [u8; 16384],
});
traits!(control::Job: Debug, Send, Sync, bytemuck::Pod);

literal!(control::Hello { run: [u8; 16] });
traits!(control::Hello: Debug, Send, Sync, bytemuck::Pod);

literal!(control::Reply { outcome: u32, status: i32 });
traits!(control::Reply: Debug, Send, Sync, bytemuck::Pod);

literal!(counters::Cell { last: u64, first: u64 });
traits!(counters::Cell: Debug, Default, Eq, Send, Sync, bytemuck::Pod);

literal!(counters::Range {
    times: counters::Cell,
    not_least: u64,
    greatest: u64,
    least_time: u64,
    greatest_time: u64,
});
traits!(counters::Range: Debug, Default, Eq, Send, Sync, bytemuck::Pod);

literal!(dump::Header {
    magic: [u8; 8], version: u32, pid: u32, run: [u8; 16], started: u64, length: u64, ending: u32,
    status: i32, clock: u64, failed_at: u64, fault_address: u64, name: [u8; 256],
    failure_kind: [u8; 64], stack: dump::Stack<{ dump::MAX_FRAMES }>,
    allocated: dump::Stack<{ dump::MAX_HISTORY_FRAMES }>,
    freed: dump::Stack<{ dump::MAX_HISTORY_FRAMES }>,
    weight: u32, marking: u32, open_runs: [marks::OpenRun; 16],
});
traits!(dump::Header: Debug, Send, Sync, bytemuck::Pod);

literal!(dump::Module {
    id: [u8; 16],
    counter_bytes: u64,
    bias: u64,
    start: u64,
    end: u64,
    path: [u8; 4048],
});
traits!(dump::Module: Debug, Send, Sync, bytemuck::Pod);

literal!(light::Probe { bytes: std::ops::Range<usize>, group: u16 });
traits!(light::Probe: Clone, Debug, Eq, Send, Sync);

literal!(marks::OpenRun { run: [u8; 16], started: u64, name: [u8; 104] });
traits!(marks::OpenRun: Debug, Send, Sync, bytemuck::Pod);

literal!(marks::RecordHeader { magic: [u8; 8], version: u32, payload_bytes: u32, checksum: u64 });
traits!(marks::RecordHeader: Debug, Eq, Send, Sync, bytemuck::Pod);
function!(marks::RecordHeader::of: fn(&[u8]) -> marks::RecordHeader);

traits!(marks::Encoder: Send, Sync);
function!(marks::Encoder::new: fn(&mut [u8]) -> marks::Encoder);
function!(marks::Encoder::word: fn(&mut marks::Encoder, usize, u64));
function!(marks::Encoder::finish: fn(marks::Encoder) -> &[u8]);

literal!(sites::Entry { offset: usize, header: table::EntryHeader, payload: &[u8] });
traits!(sites::Entry: Copy, Debug, Send, Sync);
function!(sites::Entry::unit: fn(&sites::Entry) -> Result<sites::Unit, sites::TableError>);

variants!(sites::TableError { Version(u32), TooLarge(usize), Damaged(&'static str) });
traits!(sites::TableError: Copy, Eq, Send, Sync, std::error::Error);

fields!(sites::Predicate { id: sites::PredicateId, outcomes: Vec<u32> });
traits!(sites::Predicate: Clone, Debug, Eq, Send, Sync);
function!(sites::Predicate::text: fn(&sites::Predicate, &sites::Site) -> String);
function!(sites::Predicate::relation: fn(&sites::Predicate) -> Option<sites::Relation>);

literal!(sites::PredicateId { 0: u64 });
traits!(sites::PredicateId: Copy, Debug, Display, FromStr, Hash, Ord, Send, Sync);

variants!(sites::Relation { Less, LessOrEqual, Equal, NotEqual, GreaterOrEqual, Greater });
traits!(sites::Relation: Copy, Debug, Eq, Hash, Send, Sync);
function!(sites::Relation::symbol: fn(sites::Relation) -> &'static str);
function!(sites::Relation::negated: fn(sites::Relation) -> sites::Relation);
function!(sites::Relation::outcomes: fn(sites::Relation) -> &'static [u32]);

variants!(sites::Test {
    Relation { left: String, relation: sites::Relation, right: String },
    Truth { holds: String, fails: String },
});
traits!(sites::Test: Clone, Debug, Eq, Send, Sync);

variants!(sites::Action {
    Condition, Assign { target: String, constant: bool }, Declare { target: String }, Access,
    Argument, Call { callee: Option<String>, arguments: Vec<u32> }, Return, Jump,
});
traits!(sites::Action: Clone, Debug, Eq, Send, Sync);

variants!(sites::Source { Step(u32), Parameter(u32), Memory(u32) });
traits!(sites::Source: Copy, Debug, Hash, Ord, Send, Sync);

literal!(sites::Step {
    position: sites::Position, action: sites::Action, witness: sites::Witness,
    reads: Vec<sites::Source>, writes: Vec<u32>, guards: Vec<u32>, block: u32,
});
traits!(sites::Step: Clone, Debug, Eq, Send, Sync);

variants!(sites::Witness {
    Site(u32), Edge { site: u32, taken: bool }, Case { site: u32, outcome: u32 },
});
traits!(sites::Witness: Copy, Debug, Eq, Send, Sync);

variants!(sites::Profile { Full, Light });
traits!(sites::Profile: Copy, Debug, Eq, Send, Sync);
function!(sites::Profile::cell_bytes: fn(sites::Profile) -> usize);

literal!(sites::Unit {
    profile: sites::Profile, directory: String, files: Vec<sites::SourceFile>,
    functions: Vec<sites::Function>, places: Vec<String>, compared_strings: Vec<Vec<u8>>,
    compared_numbers: Vec<i64>,
});
traits!(sites::Unit: Clone, Debug, Eq, Send, Sync);
function!(sites::Unit::encode: fn(&sites::Unit) -> Vec<u8>);
function!(sites::Unit::decode: fn(&[u8]) -> Result<sites::Unit, sites::TableError>);
function!(sites::Unit::counter_bytes: fn(&sites::Unit) -> usize);
function!(sites::Unit::validate: fn(&sites::Unit) -> Result<(), sites::TableError>);
function!(sites::Unit::sites: fn(&sites::Unit) yields (&sites::Function, &sites::Site));

literal!(sites::SourceFile { path: String, checksum: Option<[u8; 16]> });
traits!(sites::SourceFile: Clone, Debug, Eq, Send, Sync);

literal!(sites::Position { file: u32, line: u32, column: u32 });
traits!(sites::Position: Copy, Debug, Default, Eq, Hash, Send, Sync);

literal!(sites::Function {
    name: String, position: sites::Position, sites: Vec<sites::Site>, steps: Vec<sites::Step>,
});
traits!(sites::Function: Clone, Debug, Eq, Send, Sync);

literal!(sites::Site {
    id: u64, position: sites::Position, kind: sites::Kind, role: sites::Role, shape: sites::Shape,
    offset: u32, step: Option<u32>,
});
traits!(sites::Site: Clone, Debug, Eq, Send, Sync);
function!(sites::Site::predicates: fn(&sites::Site) -> Vec<sites::Predicate>);

variants!(sites::Kind { Branch, Null, Bounds, Return, Value });
traits!(sites::Kind: Copy, Debug, Eq, Hash, Send, Sync);
const _: [sites::Kind; 5] = sites::Kind::ALL;
function!(sites::Kind::name: fn(sites::Kind) -> &'static str);

variants!(sites::Role {
    Entry,
    Passage,
    Condition,
    Dereference,
    Index,
    Result,
    Assignment,
    Argument,
    Returned,
    Divisor,
});
traits!(sites::Role: Copy, Debug, Eq, Hash, Send, Sync);

variants!(sites::Shape {
    Mark, Test(sites::Test),
    Comparison { left: String, right: String, written: Option<sites::Relation> },
    Switch { subject: String, cases: Vec<String> }, Value { text: String, signed: bool },
});
traits!(sites::Shape: Clone, Debug, Eq, Send, Sync);
function!(sites::Shape::outcomes: fn(&sites::Shape) -> usize);
function!(sites::Shape::counter_bytes: fn(&sites::Shape, sites::Profile) -> usize);

literal!(table::EntryHeader {
    magic: [u8; 8],
    version: u32,
    payload_bytes: u32,
    unit: u64,
    counters: i32,
    counter_bytes: u32,
});
traits!(table::EntryHeader: Debug, Eq, Send, Sync, bytemuck::Pod);

literal!(table::FileHeader { magic: [u8; 8], version: u32, section_bytes: u32, counters: i64 });
traits!(table::FileHeader: Debug, Eq, Send, Sync, bytemuck::Pod);
