//! Edits that change what a statement computes with.

use std::ops::Range;

use culprit_store::EditKind;

use super::edit::{Edit, Form};
use super::material::Scene;
use crate::attempt::statements::Kind;

const MOST_OPERANDS: usize = 4;
/// Most of these have another type, and so drop out.
const MOST_VARIABLES: usize = 8;
const MOST_CONSTANTS: usize = 3;

/// Another text for some of the statement's tokens.
struct Swap {
    kind: EditKind,
    part: Range<usize>,
    new: String,
    test: String,
}

/// `read` is the part of the statement that is evaluated.
pub fn operands(scene: &Scene, read: &Range<usize>) -> Vec<Edit> {
    let statement = scene.statement();
    let edit = |Swap { kind, part, new, test }| {
        let code = scene.replaced(read, &part, &new);
        let is_repeatable = scene.changes_nothing(read) && scene.calls_nothing(read);
        let form = match statement.kind {
            Kind::Expression | Kind::Jump => Form::Instead { test, statement: code },
            // A run is altered only where the condition comes out otherwise.
            Kind::Head(_)
                if is_repeatable && !scene.tokens[statement.tokens.start].is("switch") =>
            {
                let test = format!("{test} && !({code}) != !({})", scene.text(read));
                Form::Value { test, value: code }
            }
            _ => Form::Value { test, value: code },
        };
        Edit { kind, form, shown: scene.replaced(&statement.tokens, &part, &new) }
    };
    let swaps = [constants(scene, read), widenings(scene, read), variables(scene, read)];
    swaps.into_iter().flatten().map(edit).collect()
}

fn variables(scene: &Scene, read: &Range<usize>) -> Vec<Swap> {
    let (mut swaps, paths) = (Vec::new(), scene.paths(read));
    let is_unused = |name: &String| paths.iter().all(|path| scene.text(path) != *name);
    let others: Vec<_> = scene.variables().filter(is_unused).take(MOST_VARIABLES).collect();
    for part in paths.iter().rev().take(MOST_OPERANDS) {
        let old = scene.text(part);
        for new in &others {
            let mut test = format!("__culprit_try_alike({old}, {new})");
            // A member may be behind a pointer that the statement checks first.
            if !old.contains("->") && !new.contains("->") && !scene.tokens[part.end].is("=") {
                test += &format!(" && __builtin_memcmp(&{old}, &{new}, sizeof {old})");
            }
            swaps.push(Swap {
                kind: EditKind::OtherVariable,
                part: part.clone(),
                new: new.clone(),
                test,
            });
        }
    }
    swaps
}

fn constants(scene: &Scene, read: &Range<usize>) -> Vec<Swap> {
    let others = read.clone().map(|index| (index, neighbours(&scene.text(&(index..index + 1)))));
    let others = others.filter(|(_, news)| !news.is_empty()).take(MOST_CONSTANTS);
    let swap = |index: usize, new| Swap {
        kind: EditKind::Constant,
        part: index..index + 1,
        new,
        test: "1".into(),
    };
    others.flat_map(|(index, news)| news.into_iter().map(move |new| swap(index, new))).collect()
}

/// The constants that one might have been meant to be.
fn neighbours(constant: &str) -> Vec<String> {
    let truths = [["true", "false"], ["TRUE", "FALSE"]];
    if let Some(pair) = truths.iter().find(|pair| pair.contains(&constant)) {
        return vec![pair[usize::from(pair[0] == constant)].into()];
    }
    let digits = constant.trim_end_matches(['u', 'U', 'l', 'L', 'f', 'F']);
    let suffix = &constant[digits.len()..];
    let is_octal = digits.len() > 1 && digits.starts_with('0');
    match (digits.parse::<u32>().map(i64::from), digits.parse::<f64>()) {
        (Ok(_), _) if is_octal => Vec::new(),
        (Ok(number), _) => [number + 1, number - 1].map(|it| format!("{it}{suffix}")).into(),
        (_, Ok(number)) if digits.contains('.') => {
            let others = [number * 10.0, number / 10.0, number + 1.0, number - 1.0];
            let others = others.into_iter().filter(|it| *it != number);
            others.map(|it| format!("{:?}{suffix}", it as f32)).collect()
        }
        _ => Vec::new(),
    }
}

fn widenings(scene: &Scene, read: &Range<usize>) -> Vec<Swap> {
    let swap = |part: Range<usize>| {
        let (old, operator) = (scene.text(&part), &scene.tokens[part.end]);
        let (wider, sense) = match operator.text {
            b"*" | b"<<" => ("long long", "narrow"),
            b"/" => ("double", "integer"),
            _ => return None,
        };
        let (new, test) = (format!("({wider}){old}"), format!("__culprit_try_{sense}({old})"));
        Some(Swap { kind: EditKind::Widening, part, new, test })
    };
    scene.paths(read).into_iter().filter_map(swap).collect()
}
