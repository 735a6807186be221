//! From a process's dump to its record.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use culprit_format::dump::{self, Header, PAGE, ending};

use crate::error::{Flaw, Parsed, require};
use crate::module::{Module, binary_path};
use crate::record::unite;
use crate::wire::{Reader, unpadded};
use crate::{Crash, Ending, Frame, Modules, Origin, Record, Result, Run, RunId, signal_name};

/// A fault below this address is a field or element of a null pointer.
pub const NULL_PAGE_BYTES: u64 = 1 << 16;

impl Modules {
    /// Reads a dump, with times. Site tables that are not yet known come from `modules_folder`.
    pub fn read_dump(&self, bytes: &[u8], modules_folder: &Path) -> Result<Record> {
        self.read_dump_at(Path::new("the program's dump"), bytes, modules_folder)
    }

    pub(crate) fn read_dump_at(&self, path: &Path, bytes: &[u8], folder: &Path) -> Result<Record> {
        let (header, mapped) = split(bytes).map_err(|flaw| flaw.at(path))?;
        let ending = ending_of(&header).map_err(|flaw| flaw.at(path))?;
        let mut loaded = Vec::new();
        let mut units = Vec::new();
        for (page, counters) in mapped {
            let module = self.load(crate::ModuleId(page.id), folder)?;
            units.extend(module.observe(counters, header.clock).map_err(|flaw| flaw.at(path))?);
            module.loaded_from.get_or_init(|| OsStr::from_bytes(unpadded(&page.path)).into());
            loaded.push((page, module));
        }
        let mut modules: Vec<_> = loaded.iter().map(|(_, module)| module.id).collect();
        modules.sort();
        modules.dedup();

        let run = Run {
            id: RunId(header.run),
            name: text(&header.name),
            started: header.started,
            ending,
            judgement: None,
            origin: Origin::Field,
            modules: modules.into(),
            crash: ending.is_crash().then(|| Arc::new(crash(&header, ending, &loaded, folder))),
            weight: header.weight.max(1),
            replay: None,
        };
        let failed_at = Some(header.failed_at).filter(|&time| time != 0 && ending.is_crash());
        Ok(Record { run, units: unite(units), failed_at })
    }
}

/// A module's page and its counters.
type Mapped<'a> = (dump::Module, &'a [u8]);

fn split(bytes: &[u8]) -> Parsed<(Header, Vec<Mapped<'_>>)> {
    Reader(bytes).preamble(dump::MAGIC)?;
    let header: Header = Reader(bytes).pod()?;
    let mut reader = Reader(Reader(bytes).take(header.length)?);
    reader.take(PAGE as u64)?;
    let mut mapped = Vec::new();
    while !reader.0.is_empty() {
        let page: dump::Module = reader.pod()?;
        mapped.push((page, reader.take(page.counter_bytes)?));
    }
    require(!mapped.is_empty(), "it holds no module")?;
    Ok((header, mapped))
}

fn ending_of(header: &Header) -> Parsed<Ending> {
    Ok(match header.ending {
        ending::UNFINISHED => Ending::Unfinished,
        ending::EXIT => Ending::Exit(header.status),
        ending::SIGNAL => Ending::Signal(header.status),
        ending::SANITIZER => Ending::Sanitizer,
        ending::KILLED => Ending::Killed(header.status),
        ending::MARKED => Ending::Marked { failed: header.status != 0 },
        other => return Err(Flaw::Damaged(format!("its ending reads {other}"))),
    })
}

fn crash(
    header: &Header,
    ending: Ending,
    loaded: &[(dump::Module, Arc<Module>)],
    folder: &Path,
) -> Crash {
    let frames_at = |address: u64| -> Option<Vec<Frame>> {
        let (page, module) = loaded.iter().find(|(at, _)| (at.start..at.end).contains(&address))?;
        _ = module.find_lines_in(Path::new(OsStr::from_bytes(unpadded(&page.path))))
            || module.find_lines_in(&binary_path(module.id, folder));
        Some(module.frames(address.wrapping_sub(page.bias)))
    };
    let frames = |stack: &[u64]| {
        stack.iter().copied().take_while(|&at| at != 0).filter_map(frames_at).flatten().collect()
    };
    let named = text(&header.failure_kind);
    let kind = match ending {
        Ending::Signal(number) if named.is_empty() => signal_name(number),
        _ if named.is_empty() => "sanitizer report".to_owned(),
        _ => named,
    };
    let is_fault = matches!(&*kind, "SIGSEGV" | "SEGV" | "null-pointer-use");
    Crash {
        null_address: kind == "null-deref" || is_fault && header.fault_address < NULL_PAGE_BYTES,
        kind,
        stack: frames(&header.stack),
        allocated: frames(&header.allocated),
        freed: frames(&header.freed),
    }
}

fn text(field: &[u8]) -> String {
    String::from_utf8_lossy(unpadded(field)).into_owned()
}
