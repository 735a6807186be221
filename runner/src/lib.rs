//! Runs instrumented programs: suites, exploration and forcing experiments.
