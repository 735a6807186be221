//! What a good build did with the cases that it has been given.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use culprit_store::{Case, InvocationId};

use super::spellings::Spellings;

/// When the answers take more than this, all are forgotten. Those still in use are soon learnt again.
const MAX_BYTES: usize = 64 << 20;
/// About what an entry takes besides its output.
const ENTRY_BYTES: usize = 1024;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Query {
    pub invocation: InvocationId,
    pub case: Case,
    pub keeps_spelling: bool,
}

#[derive(Clone)]
pub enum Answer {
    Ended(Arc<Behaviour>),
    /// It had not ended after this long.
    Late(Duration),
    /// With the reason, as a clause.
    Useless(String),
}

#[derive(Clone)]
pub struct Behaviour {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub spellings: Spellings,
    pub elapsed: Duration,
    /// Whether a second run has done the same.
    pub is_repeated: bool,
}

/// Its clones share what they hold.
#[derive(Clone, Default)]
pub struct Answers(Arc<Mutex<Known>>);

#[derive(Default)]
struct Known {
    answers: HashMap<Query, Answer>,
    bytes: usize,
}

impl Answers {
    pub fn get(&self, query: &Query) -> Option<Answer> {
        self.known().answers.get(query).cloned()
    }

    pub fn remember(&self, query: &Query, answer: &Answer) {
        let mut known = self.known();
        if known.bytes > MAX_BYTES {
            *known = Known::default();
        }
        known.bytes +=
            ENTRY_BYTES + if let Answer::Ended(it) = answer { it.stdout.len() } else { 0 };
        known.answers.insert(query.clone(), answer.clone());
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Answers {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} answers", self.known().answers.len())
    }
}
