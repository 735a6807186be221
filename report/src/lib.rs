//! Renders Culprit's report as text, JSON, HTML and SARIF.
