//! A module's `.sites` file.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::bytes_of;
use culprit_format::sites::{Unit, entries, unit_id};
use culprit_format::table::{ENTRY_ALIGNMENT, ENTRY_MAGIC, EntryHeader, FILE_MAGIC, FileHeader};
use culprit_format::version;

use super::Layout;
use crate::UnitId;
use crate::error::{Flaw, Parsed, require};
use crate::wire::Reader;

const MISPLACED: &str = "a unit's counters are out of place";

/// Each unit, with where its counters start. Units in `known` are not decoded again.
pub fn parse(
    file: &[u8],
    known: &HashMap<UnitId, Arc<Layout>>,
) -> Parsed<Vec<(Arc<Layout>, usize)>> {
    Reader(file).preamble(FILE_MAGIC)?;
    let mut reader = Reader(file);
    let header: FileHeader = reader.pod()?;
    let mut units = Vec::new();
    for entry in entries(reader.take(header.section_bytes.into())?) {
        let entry = entry?;
        let id = UnitId(entry.header.unit);
        let layout = match known.get(&id) {
            Some(layout) => layout.clone(),
            None => Arc::new(Layout::new(id, entry.unit()?)),
        };
        let start = (entry.offset as i64 + i64::from(entry.header.counters))
            .checked_sub(header.counters)
            .and_then(|start| u32::try_from(start).ok());
        // A linker may put an empty array anywhere.
        let start = if layout.counter_bytes == 0 { Some(0) } else { start };
        units.push((layout, start.ok_or_else(|| Flaw::damaged(MISPLACED))? as usize));
    }

    // No checksum covers what the linker fills in.
    let mut spans: Vec<_> = units.iter().map(|(unit, at)| (*at, at + unit.counter_bytes)).collect();
    spans.sort_unstable();
    require(spans.windows(2).all(|pair| pair[0].1 <= pair[1].0), MISPLACED)?;
    Ok(units)
}

/// The file for a sites section that starts `counters` bytes before the counters section.
pub fn file(section: &[u8], counters: i64) -> Vec<u8> {
    let section_bytes = section.len() as u32;
    let header = FileHeader { magic: FILE_MAGIC, version: version::STORE, section_bytes, counters };
    [bytes_of(&header), section].concat()
}

/// The file of a module in which the units' counters lie end to end.
pub fn assemble(units: &[Unit]) -> Vec<u8> {
    let mut section = Vec::new();
    let mut counters = 0;
    for unit in units {
        let payload = unit.encode();
        let header = EntryHeader {
            magic: ENTRY_MAGIC,
            version: version::SITE_TABLE,
            payload_bytes: payload.len() as u32,
            unit: unit_id(&payload),
            counters: counters as i32 - section.len() as i32,
            counter_bytes: unit.counter_bytes() as u32,
        };
        counters += header.counter_bytes;
        section.extend(bytes_of(&header));
        section.extend(payload);
        section.resize(section.len().next_multiple_of(ENTRY_ALIGNMENT), 0);
    }
    file(&section, 0)
}
