//! Matches the points of two builds of one program, whose lines may have moved.
//!
//! Functions are paired by name, and their points as a diff pairs lines.

use std::hash::BuildHasher;
use std::mem::discriminant;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::code::{Code, FunctionId, PointId};

pub struct Counterparts {
    /// For each point of the old build, the same in the new.
    pub of_old: Vec<Option<PointId>>,
    /// The new build's points that read differently, or come after some that are gone.
    pub edited: FixedBitSet,
}

impl Counterparts {
    pub fn between(old: &Code, new: &Code) -> Self {
        let mut found = Self {
            of_old: vec![None; old.points.len()],
            edited: FixedBitSet::with_capacity(new.points.len()),
        };
        let mut namesakes = FxHashMap::<_, Vec<FunctionId>>::default();
        for function in 0..old.functions.len() as FunctionId {
            namesakes.entry(old.function_name(function)).or_default().push(function);
        }
        for function in 0..new.functions.len() as FunctionId {
            let points = new.function(function).points.clone();
            // A header's function is in many units, and two files may each have one of a name.
            let twin = namesakes.get_mut(new.function_name(function)).and_then(|olds| {
                let is_beside = |it: &FunctionId| old.file_name(*it) == new.file_name(function);
                let nth = olds.iter().position(is_beside).unwrap_or(0);
                if olds.len() > 1 { Some(olds.remove(nth)) } else { olds.first().copied() }
            });
            match twin {
                Some(twin) => found.align((old, old.function(twin).points.clone()), (new, points)),
                None => found.edited.insert_range(points.start as usize..points.end as usize),
            }
        }
        found
    }

    fn align(&mut self, old: (&Code, Range<PointId>), new: (&Code, Range<PointId>)) {
        let [before, after] = [&old, &new]
            .map(|(code, points)| points.clone().map(|id| code.likeness(id)).collect::<Vec<_>>());
        let (first_old, first_new) = (old.1.start as usize, new.1.start as usize);
        for operation in capture_diff_slices(Algorithm::Myers, &before, &after) {
            let (tag, gone, come) = operation.as_tag_tuple();
            // A statement that is only reworded may still do what it did.
            let kind = |code: &Code, id: usize| discriminant(&code.points[id].listed.action);
            let pairs = gone.zip(come.clone()).map(|(a, b)| (first_old + a, first_new + b));
            for (a, b) in pairs.take_while(|(a, b)| kind(old.0, *a) == kind(new.0, *b)) {
                self.of_old[a] = Some(b as PointId);
            }
            let has_line = |id: &usize| new.0.points[*id].line != 0;
            let onward = first_new + come.start..new.1.end as usize;
            match tag {
                DiffTag::Equal => {}
                DiffTag::Delete => {
                    let before = (first_new..onward.start).rev().find(has_line);
                    self.edited.extend(onward.into_iter().find(has_line).into_iter().chain(before));
                }
                _ => self.edited.extend(onward.take(come.len())),
            }
        }
    }
}

impl Code {
    /// The same for a point that does the same thing, on whatever line.
    fn likeness(&self, id: PointId) -> u64 {
        let (point, listed) = (self.point(id), &self.point(id).listed);
        let text = self.text(point.function, listed.text);
        FxBuildHasher.hash_one((discriminant(&listed.action), text, listed.inputs.len()))
    }

    fn file_name(&self, function: FunctionId) -> Option<&std::ffi::OsStr> {
        let mut lines = self.function(function).points.clone().map(|id| self.point(id).line);
        let line = self.lines[lines.find(|line| *line != 0)? as usize];
        self.files[line.file as usize].absolute.file_name()
    }
}
