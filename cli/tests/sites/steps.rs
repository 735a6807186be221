//! The dependence graph leads from a line to the lines that it depends on.

use std::collections::BTreeSet;

use culprit_format::sites::{Role, Source, Step, Unit};
use culprit_store::Modules;

use crate::support::Project;

const SOURCE: &str = "struct table { int *slots; int used; };
void fill(struct table *t, int n) {
    int *slots = t->slots;
    int step = 1;
    if (n > 100)
        step = 2;
    for (int i = 0; i < n; i += step) {
        if (i == 50)
            break;
        slots[i] =
            t->used;
    }
    t->used = 0;
}
int main(void) {}
";

fn unit(level: &str) -> Unit {
    let project = Project::new();
    project.write("table.c", SOURCE);
    project.run(&format!("cc {level} table.c -o prog"));
    let units = Modules::of_binary(&project.path("prog")).unwrap().units();
    Unit::clone(units.values().next().unwrap())
}

#[test]
fn steps_cover_every_line_and_name_their_sources_and_guards() {
    let unit = unit("-O2");
    let steps = &unit.functions[0].steps;
    let line = |index: u32| steps[index as usize].position.line;
    let on = |number: u32| steps.iter().filter(move |step| step.position.line == number);
    let lines_read = |step: &Step| -> Vec<_> {
        let of_step =
            |read: &Source| if let Source::Step(it) = read { Some(line(*it)) } else { None };
        step.reads.iter().filter_map(of_step).collect()
    };

    let covered: BTreeSet<_> = steps.iter().map(|step| step.position.line).collect();
    assert_eq!(Vec::from_iter(covered), [3, 4, 5, 6, 7, 8, 9, 10, 11, 13]);
    assert_eq!(Vec::from_iter(on(7).flat_map(lines_read).collect::<BTreeSet<_>>()), [4, 6, 7]);
    assert!(on(5).all(|step| step.reads == [Source::Parameter(1)]));

    let guards = |number| -> BTreeSet<_> {
        on(number).flat_map(|it| &it.guards).map(|it| line(*it)).collect()
    };
    assert_eq!([guards(6), guards(10), guards(13)], [[5].into(), [8].into(), [].into()]);

    let written = |number| -> Vec<_> {
        on(number).flat_map(|it| &it.writes).map(|it| &unit.places[*it as usize]).collect()
    };
    assert_eq!(written(10), ["*table.slots"]);
    assert_eq!(written(13), ["table.used"]);
}

#[test]
fn optimizing_does_not_change_the_graph() {
    assert_eq!(unit("-O0").functions, unit("-O2").functions);
}

#[test]
fn a_divisor_leads_to_its_assignment() {
    let source = "int main(int count, char **words) {
        int width = count - 1;
        int total = count + 5;
        return total / width;\n}";
    for flags in ["-O2", "-fsanitize=undefined -fno-sanitize-recover=all"] {
        let project = Project::new();
        project.write("divide.c", source);
        project.run(&format!("cc {flags} divide.c -o prog"));
        let units = Modules::of_binary(&project.path("prog")).unwrap().units();
        let mut sites = units.values().flat_map(|unit| unit.sites());
        let (function, site) = sites.find(|(_, site)| site.role == Role::Divisor).unwrap();
        let reads = &function.steps[site.step.unwrap() as usize].reads;
        let [Source::Step(read)] = reads[..] else { panic!("{reads:?}") };
        assert_eq!(function.steps[read as usize].position.line, 2);
    }
}
