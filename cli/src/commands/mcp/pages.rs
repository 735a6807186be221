//! Cuts answers into small pages, and keeps the rest so that turning a page runs nothing.

use std::collections::VecDeque;

use anyhow::Context;
use serde_json::{Value, json};

const ANSWERS_KEPT: usize = 16;
const LONGEST_TEXT: usize = 600;
/// Of a list that is not paged.
const LONGEST_LIST: usize = 50;

/// An object, and for each of its long lists how many items make a page.
pub struct Answer {
    pub fields: Value,
    pub lists: &'static [(&'static str, usize)],
}

#[derive(Default)]
pub struct Pages {
    kept: VecDeque<(u64, Answer)>,
    answered: u64,
}

impl Pages {
    pub fn first(&mut self, answer: Answer) -> Value {
        self.answered += 1;
        let page = answer.page(self.answered, 0);
        self.kept.truncate(ANSWERS_KEPT - 1);
        self.kept.push_front((self.answered, answer));
        page
    }

    pub fn turn(&self, cursor: &str) -> anyhow::Result<Value> {
        let find = || {
            let (id, number) = cursor.split_once('.')?;
            let (id, number) = (id.parse().ok()?, number.parse().ok()?);
            let (_, answer) = self.kept.iter().find(|(kept, _)| *kept == id)?;
            (number < answer.page_count()).then(|| answer.page(id, number))
        };
        find().with_context(|| {
            format!("the cursor {cursor:?} is unknown or has expired; call again without it")
        })
    }
}

impl Answer {
    fn list(&self, name: &str) -> &[Value] {
        self.fields[name].as_array().map_or(&[], Vec::as_slice)
    }

    fn page_count(&self) -> usize {
        let pages = self.lists.iter().map(|&(name, size)| self.list(name).len().div_ceil(size));
        pages.max().unwrap_or(1)
    }

    fn page(&self, id: u64, number: usize) -> Value {
        let mut page = if number == 0 { self.fields.clone() } else { json!({}) };
        for &(name, size) in self.lists {
            page[name] = self.list(name).chunks(size).nth(number).unwrap_or_default().into();
            page["totals"][name] = self.list(name).len().into();
        }
        if number + 1 < self.page_count() {
            page["next_cursor"] = format!("{id}.{}", number + 1).into();
        }
        shorten(&mut page);
        page
    }
}

/// Drops nulls, and cuts what the user's program or files could make any length.
fn shorten(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Some((end, _)) = text.char_indices().nth(LONGEST_TEXT) {
                text.replace_range(end.., "…");
            }
        }
        Value::Array(items) => {
            if items.len() > LONGEST_LIST {
                items.truncate(LONGEST_LIST);
                items.push("…".into());
            }
            items.iter_mut().for_each(shorten);
        }
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(shorten);
        }
        _ => {}
    }
}
