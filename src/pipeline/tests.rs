//! Whole runs against a model of them.
