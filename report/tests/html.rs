//! The page in real headless Chromium.

mod example;

use std::fs;

use culprit_format::sites::PredicateId;
use example::browser::Browser;
use example::traced::FAILING;
use example::{Example, SOURCE};
use serde_json::{Value, json};

fn open(example: &Example, html: String) -> Browser {
    let page = example.folder.path().join("report.html");
    fs::write(&page, html).unwrap();
    Browser::open(&page)
}

fn evaluate(example: &Example, script: &str) -> Value {
    open(example, example.html()).evaluate(script)
}

#[test]
fn the_keyboard_steps_through_the_chain_and_reaches_the_input() {
    let example = Example::new();
    let html = culprit_report::findings_html(&example.findings(), &example.context(&[]));
    let mut browser = open(&example, html);
    let tab_to = |browser: &mut Browser, selector: &str| {
        let has_focus = format!("return document.activeElement.matches('{selector}');");
        let is_reached = (0..20).any(|_| {
            browser.press("Tab", 9);
            browser.evaluate(&has_focus) == true
        });
        assert!(is_reached, "{selector}");
    };
    let shown = r#"return all(".pane").filter((pane) => pane.offsetParent)
        .flatMap((pane) => [".here th", ".note"].map((it) => pane.querySelector(it).textContent));"#;

    tab_to(&mut browser, ".chain input");
    let first = json!(["8", "len becomes 257 (frame[1] = 1, frame[2] = 1)"]);
    assert_eq!(browser.evaluate(shown), first);
    browser.press("ArrowDown", 40);
    assert_eq!(browser.evaluate(shown), json!(["12", "show is called with len = 257"]));
    browser.press("ArrowUp", 38);
    assert_eq!(browser.evaluate(shown), first);

    tab_to(&mut browser, "a[download]");
    let link = browser.evaluate("return document.activeElement.href;");
    let saved =
        percent_encoding::percent_decode_str(link.as_str().unwrap().split_once(',').unwrap().1);
    assert_eq!(saved.collect::<Vec<_>>(), FAILING);
    assert_eq!(browser.evaluate(r#"return all("b").length;"#), 0);
}

#[test]
fn the_page_sorts_filters_plots_and_changes_theme() {
    let seen = evaluate(
        &Example::new(),
        r##"
        const shown = () => all("#ranking tbody tr").filter((row) => row.offsetParent)
            .map((row) => row.querySelector("code").textContent);
        const passing = all("#ranking th button").find((button) => button.textContent == "Passing");
        const background = () => getComputedStyle(document.body).backgroundColor;
        const seen = { ranked: shown() };
        passing.click();
        seen.descending = shown();
        passing.click();
        seen.ascending = shown();
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "/", bubbles: true }));
        document.activeElement.value = "BYSTANDER receive";
        document.activeElement.dispatchEvent(new Event("input"));
        seen.filtered = shown();
        const light = background();
        all("#theme")[0].click();
        seen.theme_changes = light != background();
        const left = (selector) => all(selector)[0].getBoundingClientRect().left;
        seen.threshold_is_at_its_bin = Math.abs(left(".threshold") - left(".bin:nth-child(3)")) < 2;
        seen.marked = all(".counts mark").map((mark) => mark.textContent);
        seen.tags = all("#f0-3 .tag, #f0-8 .tag, #f0-12 .tag").map((tag) => tag.textContent);
        seen.broken_links = all("a").filter((link) => !all(link.hash).length).length;
        seen.mouse_only = all("a, button, input, summary").filter((each) => each.tabIndex < 0).length;
        seen.fetched = performance.getEntriesByType("resource").length + all("[src], link").length;
        return seen;
        "##,
    );
    let (cause, gate, bystander) = ("len >= 257", "frame[0] == 'T'", "verbose > 2");
    let expected = json!({
        "ranked": [cause, gate, bystander],
        "descending": [gate, bystander, cause],
        "ascending": [cause, bystander, gate],
        "filtered": [bystander],
        "theme_changes": true,
        "threshold_is_at_its_bin": true,
        "marked": ["len", "memcpy(text, payload, len)", "size_t len = frame[1] << 8 | frame[2]"],
        "tags": ["#1", "crash", "#2", "origin", "#3", "caller 1"],
        "broken_links": 0,
        "mouse_only": 0,
        "fetched": 0,
    });
    assert_eq!(seen, expected);
}

#[test]
fn markup_in_names_source_and_predicates_stays_text() {
    let markup = "\"'><u>&amp;{{ 1 }}<!--";
    let source = SOURCE.replace("len);", &format!("len); // {markup}"));
    let mut example = Example::with_source(&format!("{markup}.c"), source.as_bytes());
    example.report.warnings.push(markup.into());
    example.report.predicates[0].text = markup.into();
    example.report.bugs[0].example.failure = markup.into();
    let seen = evaluate(
        &example,
        r##"const places = ["title", ".warning", "h2", ".file", "#f0-3 td", "#ranking summary", "figcaption"];
        return [all("u").length, places.map((place) => all(place)[0].textContent)];"##,
    );
    assert_eq!(seen[0], 0);
    for text in seen[1].as_array().unwrap() {
        assert!(text.as_str().unwrap().contains(markup), "{text}");
    }
}

#[test]
fn the_page_stays_small_however_much_is_ranked() {
    let source = SOURCE.to_owned() + &"int filler;\n".repeat(100_000);
    let mut example = Example::with_source("a.c", source.as_bytes());
    let report = &mut example.report;
    for id in 10..20_000 {
        report.predicates.push(report.predicates[0].clone());
        report.predicates.last_mut().unwrap().id = PredicateId(id);
    }
    report.bugs = vec![report.bugs[0].clone(); 500];
    let page = example.html();
    assert!(page.len() < 400_000, "{} bytes", page.len());
    assert!(page.contains("the first 200 of 19993") && page.contains("all 500 bugs"));
}
