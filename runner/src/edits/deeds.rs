//! Edits that add a statement, or leave one out.

use culprit_store::EditKind;
use itertools::Itertools;

use super::edit::{Edit, Form};
use super::material::{Deed, Scene};
use crate::attempt::statements::Kind;
use crate::attempt::tokens::is_release;

/// Of each of [`Scene::deeds`].
const MOST_BORROWED: [usize; 3] = [4, 3, 3];
const MOST_JUMPS: usize = 2;
const MOST_LOST: usize = 4;

pub fn deeds(scene: &Scene) -> Vec<Edit> {
    let statement = scene.statement();
    let (code, mut edits) = (scene.text(&statement.tokens), resets(scene));
    let instead = |kind, new: String| {
        let shown = if new.is_empty() { ";".into() } else { new.clone() };
        let test = scene.deed(statement).matters;
        Edit { kind, form: Form::Instead { test, statement: new }, shown }
    };
    // A lone word may be a macro that declares something.
    if statement.kind == Kind::Jump
        || statement.kind == Kind::Expression && statement.tokens.len() > 2
    {
        edits.push(instead(EditKind::Skip, String::new()));
    }
    if statement.kind == Kind::Jump {
        let others = scene.exits().filter(|exit| *exit != code).take(MOST_JUMPS);
        let loops = ["break;", "continue;"].map(String::from).into_iter().filter(|it| *it != code);
        edits.extend(others.chain(loops).map(|exit| instead(EditKind::Jump, exit)));
    }
    let ends_block = statement.kind == Kind::Expression
        && scene.tokens.get(statement.tokens.end).is_some_and(|next| next.is("}"));
    for (deeds, most) in scene.deeds().into_iter().zip(MOST_BORROWED) {
        for deed in deeds.into_iter().filter(|deed| deed.code != code).take(most) {
            let kind = EditKind::BorrowedStatement;
            edits.push(before(scene, kind, deed.clone()));
            edits.extend(ends_block.then(|| after(scene, kind, deed)));
        }
    }
    edits.extend(ends_block.then(|| after(scene, EditKind::Jump, Deed::plain("break;".into()))));
    edits
}

/// Frees what the statement overwrites, or what it leaves behind. Only a leak needs that.
pub fn releases(scene: &Scene) -> Vec<Edit> {
    let statement = scene.statement();
    let returned: Vec<_> = scene.paths(&statement.tokens).iter().map(|it| scene.text(it)).collect();
    let lost: Vec<_> = match statement.kind {
        Kind::Jump => {
            scene.assigned().filter(|it| !returned.contains(it)).take(MOST_LOST).collect()
        }
        Kind::Expression => scene.target(statement).into_iter().collect(),
        _ => Vec::new(),
    };
    let release = |(pointer, function): (String, String)| {
        let call = format!("{function}({pointer});");
        let code = if function == "free" { call } else { format!("if ({pointer}) {call}") };
        let deed = Deed { code, matters: format!("__culprit_try_pointer({pointer}) && {pointer}") };
        before(scene, EditKind::BorrowedStatement, deed)
    };
    let functions: Vec<_> = scene.releasers().collect();
    lost.into_iter().cartesian_product(functions).map(release).collect()
}

fn before(scene: &Scene, kind: EditKind, Deed { code, matters }: Deed) -> Edit {
    let shown = format!("{code} {}", scene.text(&scene.statement().tokens));
    Edit { kind, form: Form::Before { test: matters, statement: code }, shown }
}

fn after(scene: &Scene, kind: EditKind, Deed { code, matters }: Deed) -> Edit {
    let shown = format!("{} {code}", scene.text(&scene.statement().tokens));
    Edit { kind, form: Form::After { test: matters, statement: code }, shown }
}

/// Clears the last argument of a release.
fn resets(scene: &Scene) -> Vec<Edit> {
    let statement = scene.statement();
    if !scene.callee(statement).is_some_and(is_release) {
        return Vec::new();
    }
    let (mut depth, close) = (0, statement.tokens.end - 2);
    let opening = (statement.tokens.start..close).rev().find(|&index| {
        let token = &scene.tokens[index];
        depth += i32::from(token.is(")")) - i32::from(token.is("("));
        depth < 0 || depth == 0 && token.is(",")
    });
    let released = opening.map_or(close, |it| it + 1)..close;
    scene.blanks().map(|it| after(scene, EditKind::Reset, scene.store(&released, &it))).collect()
}
