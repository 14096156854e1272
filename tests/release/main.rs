//! What version 0.1.0 promised. A change that fails one of these breaks a user's program or files.

#[path = "../common/mod.rs"]
mod common;

mod api;
mod command_line;
mod files;
