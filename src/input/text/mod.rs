//! Boards and points as text.
