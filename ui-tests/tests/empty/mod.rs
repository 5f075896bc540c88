//! A file module for `fail/file-module.rs`.
