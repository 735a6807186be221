//! The clang plugin that puts Culprit's probes into C code.
