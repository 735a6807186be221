//! The sections of a batch that hold what its runs observed.
//!
//! Each of the three is a sequence of counted blocks, one for each unit in ascending order. Columns
//! are checked against the site table, which therefore bounds what is allocated.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::numbers;
use crate::builder::{UnitBuilder, absolute_times, padded};
use crate::error::{Parsed, require};
use crate::module::Layout;
use crate::wire::{Reader, put_counted, put_varint};
use crate::{Bits, Extremes, Observations, OutcomeColumn, UnitColumns, UnitId, ValueColumn};

/// The three sections, uncompressed.
#[derive(Default)]
pub struct Sections {
    pub outcomes: Vec<u8>,
    pub values: Vec<u8>,
    pub times: Vec<u8>,
}

/// One unit's block of each section.
pub struct Blocks<'a> {
    outcomes: &'a [u8],
    values: &'a [u8],
    times: &'a [u8],
}

pub fn encode(units: &BTreeMap<UnitId, UnitBuilder>, runs: usize) -> Sections {
    let mut sections = Sections::default();
    for (id, unit) in units {
        let blocks = encode_unit(unit, runs);
        sections.outcomes.extend(id.0.to_le_bytes());
        put_counted(&mut sections.outcomes, &blocks.outcomes);
        put_counted(&mut sections.values, &blocks.values);
        put_counted(&mut sections.times, &blocks.times);
    }
    sections
}

fn encode_unit(unit: &UnitBuilder, runs: usize) -> Sections {
    let every_run = Bits::full(runs);
    let put_bits = |bytes: &mut Vec<u8>, words: &[u64]| {
        bytes.extend(&bytemuck::cast_slice(padded(words, runs).words())[..runs.div_ceil(8)]);
    };
    let put_pairs = |bytes: &mut Vec<u8>, pairs: &[[u64; 2]]| {
        numbers::put(bytes, pairs.iter().map(|pair| pair[0]));
        numbers::put(bytes, pairs.iter().map(|pair| pair[1]));
    };
    let mut blocks = Sections::default();
    let (mut index, mut bitmaps) = (Vec::new(), Vec::new());
    put_bits(&mut blocks.times, &unit.timed);
    let mut next = 0;
    for (outcome, column) in unit.columns() {
        let always = column.runs == every_run.words();
        put_varint(&mut index, u64::from(outcome - next) << 1 | u64::from(always));
        next = outcome + 1;
        if !always {
            put_bits(&mut bitmaps, &column.runs);
        }
        put_pairs(&mut blocks.values, &column.keys);
        put_pairs(&mut blocks.times, &column.times);
        put_pairs(&mut blocks.times, &column.key_times);
    }
    put_counted(&mut blocks.outcomes, &index);
    blocks.outcomes.extend(bitmaps);
    blocks
}

impl Sections {
    /// The blocks of those units that are `wanted`. `times` may have been left empty.
    pub fn blocks<'a>(
        &'a self,
        wanted: &'a BTreeMap<UnitId, Arc<Layout>>,
    ) -> Parsed<Vec<(&'a Layout, Blocks<'a>)>> {
        let [mut outcomes, mut values, mut times] =
            [&self.outcomes, &self.values, &self.times].map(|section| Reader(section));
        let mut found = Vec::new();
        let mut previous = None;
        while !outcomes.0.is_empty() {
            let unit = UnitId(outcomes.pod()?);
            require(previous.replace(unit) < Some(unit), "its units are out of order")?;
            let blocks = Blocks {
                outcomes: outcomes.counted()?,
                values: values.counted()?,
                times: if self.times.is_empty() { &[] } else { times.counted()? },
            };
            found.extend(wanted.get(&unit).map(|layout| (&**layout, blocks)));
        }
        Ok(found)
    }
}

impl Blocks<'_> {
    /// `runs` is the number in the batch.
    pub fn columns(&self, layout: &Layout, runs: usize) -> Parsed<UnitColumns> {
        let mut bitmaps = Reader(self.outcomes);
        let mut index = Reader(bitmaps.counted()?);
        let mut values = Reader(self.values);
        let every_run = Bits::full(runs);
        let mut unit = UnitColumns { unit: layout.id, outcomes: Vec::new(), values: Vec::new() };
        let mut next = 0;
        while !index.0.is_empty() {
            let entry = index.varint()?;
            next += (entry >> 1) + 1;
            require(next <= layout.is_value.len() as u64, "it has an outcome that no site has")?;
            let outcome = next as u32 - 1;
            let members =
                if entry & 1 == 1 { every_run.clone() } else { get_bits(&mut bitmaps, runs)? };
            if layout.is_value[outcome as usize] {
                let [least, greatest] = get_pairs(&mut values, members.count())?;
                unit.values.push(ValueColumn { outcome, least, greatest });
            }
            unit.outcomes.push(OutcomeColumn { outcome, runs: members });
        }
        Ok(unit)
    }

    /// What each of the `wanted` runs observed, in order.
    pub fn rows(&self, layout: &Layout, runs: usize, wanted: &Bits) -> Parsed<Vec<Observations>> {
        let columns = self.columns(layout, runs)?;
        let mut values = columns.values.iter().peekable();
        let mut times = Reader(self.times);
        let timed = get_bits(&mut times, runs)?;
        let mut rows = vec![Observations::empty(layout.id); wanted.count()];
        for OutcomeColumn { outcome, runs: members } in &columns.outcomes {
            let keys = values.next_if(|column| column.outcome == *outcome);
            let count = members.count_within(&timed);
            let [starts, spans] = get_pairs(&mut times, count)?;
            let [least_times, greatest_times] = get_pairs(&mut times, keys.map_or(0, |_| count))?;

            for place in places(members, &timed, wanted) {
                let row = &mut rows[place.wanted];
                row.outcomes.push(*outcome);
                let (mut least_time, mut greatest_time) = (0, 0);
                if let Some(at) = place.timed {
                    let previous = row.times.last().copied().unwrap_or_default();
                    let times = absolute_times([starts[at], spans[at]], previous);
                    row.times.push(times);
                    if keys.is_some() {
                        least_time = times.first.wrapping_add(least_times[at]);
                        greatest_time = times.first.wrapping_add(greatest_times[at]);
                    }
                }
                row.values.extend(keys.map(|keys| Extremes {
                    outcome: *outcome,
                    least: keys.least[place.member],
                    greatest: keys.greatest[place.member],
                    least_time,
                    greatest_time,
                }));
            }
        }
        Ok(rows)
    }
}

/// Where a run comes among a column's members, among those with times, and among the wanted runs.
struct Place {
    member: usize,
    timed: Option<usize>,
    wanted: usize,
}

/// The place of each wanted member.
fn places(members: &Bits, timed: &Bits, wanted: &Bits) -> Vec<Place> {
    let mut places = Vec::new();
    let mut passed = [0; 3];
    for ((&members, &timed), &wanted) in
        members.words().iter().zip(timed.words()).zip(wanted.words())
    {
        let sets = [members, members & timed, wanted];
        let ranks =
            |mask: u64| [0, 1, 2].map(|i| passed[i] + (sets[i] & mask).count_ones() as usize);
        let mut rest = members & wanted;
        while rest != 0 {
            let bit = rest & rest.wrapping_neg();
            let [member, among_timed, wanted] = ranks(bit - 1);
            places.push(Place { member, timed: (timed & bit != 0).then_some(among_timed), wanted });
            rest ^= bit;
        }
        passed = ranks(u64::MAX);
    }
    places
}

/// Leaves only the `kept` runs in the columns.
pub fn restrict(unit: UnitColumns, kept: &Bits) -> UnitColumns {
    let length = kept.count();
    let mut values = unit.values.into_iter().peekable();
    let mut result = UnitColumns { unit: unit.unit, outcomes: Vec::new(), values: Vec::new() };
    for OutcomeColumn { outcome, runs: members } in unit.outcomes {
        let keys = values.next_if(|column| column.outcome == outcome);
        let places = places(&members, &members, kept);
        if places.is_empty() {
            continue;
        }
        let mut runs = Bits::empty(length);
        places.iter().for_each(|place| runs.insert(place.wanted));
        result.outcomes.push(OutcomeColumn { outcome, runs });
        let pick = |keys: &[u64]| places.iter().map(|place| keys[place.member]).collect();
        result.values.extend(keys.map(|keys| ValueColumn {
            outcome,
            least: pick(&keys.least),
            greatest: pick(&keys.greatest),
        }));
    }
    result
}

fn get_bits(reader: &mut Reader, runs: usize) -> Parsed<Bits> {
    let bytes = reader.take(runs.div_ceil(8) as u64)?;
    let mut words = vec![0_u64; runs.div_ceil(64)];
    bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
    let beyond = words.get(runs / 64).map_or(0, |word| word >> (runs % 64));
    require(beyond == 0, "a column has more runs than its batch")?;
    Ok(Bits::from_words(words))
}

fn get_pairs(reader: &mut Reader, count: usize) -> Parsed<[Vec<u64>; 2]> {
    Ok([numbers::get(reader, count)?, numbers::get(reader, count)?])
}
