//! Says which of the hunks since a revision is behind a bug.

use culprit_analyzer::report::{Account, Since, SuspectHunk};
use serde_json::{Value, json};

use crate::wording::{count, place};

/// A sentence or two, if a revision was named.
pub fn sentence(account: &Account) -> Option<String> {
    let Since { revision, hunk_count, ran_count, hunks, .. } = account.since.as_ref()?;
    let all = format!("{} since {revision}", count(*hunk_count as u64, "hunk"));
    let Some(SuspectHunk { change, location, place: rank, .. }) = hunks.first() else {
        return Some(format!(
            "The failure runs no line of the {all}. A changed declaration or table has none."
        ));
    };
    let hunk = format!("`{} {}`", change.file.display(), change.hunk);
    let bearing = change.macro_name.as_ref();
    let bearing = bearing.map_or("holds".into(), |name| format!("defines `{name}`, used on"));
    let tally = format!("The failure runs {ran_count} of the {all}");
    Some(match rank {
        1 => format!("Hunk {hunk} {bearing} this line. {tally}."),
        _ => format!(
            "This line has not changed, but a change may have exposed it. {tally}; the likeliest \
             is {hunk}, which {bearing} {}, at place {rank}.",
            place(location)
        ),
    })
}

/// What follows the function's name, for the line at an index of the reading list.
pub fn mark(account: &Account, index: usize) -> &'static str {
    let is_changed = account.since.as_ref().and_then(|since| since.is_changed.get(index));
    if is_changed == Some(&true) { " (changed)" } else { "" }
}

pub fn json(account: &Account) -> Option<Value> {
    let since = account.since.as_ref()?;
    let line = |it: &culprit_store::Location| json!({"file": it.file, "line": it.line});
    let hunk = |SuspectHunk { change, location, place, .. }: &SuspectHunk| {
        json!({
            "file": change.file.to_string_lossy(),
            "heading": change.hunk.to_string(),
            "macro": change.macro_name,
            "best_line": line(location),
            "place": place,
        })
    };
    let changed = account.lines.iter().zip(&since.is_changed).filter(|(_, it)| **it);
    Some(json!({
        "revision": since.revision,
        "hunk_count": since.hunk_count,
        "ran_count": since.ran_count,
        "hunks": since.hunks.iter().map(hunk).collect::<Value>(),
        "changed_lines": changed.map(|(it, _)| line(&it.location)).collect::<Value>(),
    }))
}
