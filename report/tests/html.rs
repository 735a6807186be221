//! The page in real headless Chromium.

mod example;

use std::fs;
use std::process::Command;

use culprit_format::sites::PredicateId;
use example::{Example, SOURCE};
use serde_json::{Value, json};

/// Opens the page, runs `script` as a function's body, and gives what that returns.
fn evaluate(example: &Example, script: &str) -> Value {
    let probe = format!(
        "<script>const all = (selector) => [...document.querySelectorAll(selector)];
         const answer = JSON.stringify((() => {{ {script} }})());
         document.documentElement.textContent = encodeURIComponent(answer);</script></body>"
    );
    let page = example.folder.path().join("report.html");
    fs::write(&page, example.html().replace("</body>", &probe)).unwrap();
    let output = Command::new("chromium")
        // The sandbox cannot start in a container, and no name resolves: the page needs none.
        .args(["--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"])
        .args(["--disable-background-networking", "--disable-gpu", "--dump-dom"])
        .arg(format!("--user-data-dir={}", example.folder.path().join("profile").display()))
        .arg(&page)
        .output()
        .expect("chromium is installed");
    let dom = String::from_utf8(output.stdout).unwrap();
    let answer =
        dom.split_once("<html lang=\"en\"").and_then(|(_, rest)| rest.split(['>', '<']).nth(1));
    let answer: Vec<u8> = percent_encoding::percent_decode_str(answer.unwrap_or("")).collect();
    serde_json::from_slice(&answer)
        .unwrap_or_else(|_| panic!("{dom}\n{}", String::from_utf8_lossy(&output.stderr)))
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
        seen.marked = all("mark").map((mark) => mark.textContent);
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
        r##"const places = ["title", ".warning", "h2 code", ".file", "#f0-3 td", "summary", "figcaption"];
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
