//! The library's error type.

use std::error::Error as _;
use std::io;

use bitsweep::{Input, ReadOptions};

#[test]
fn a_clone_keeps_the_systems_error() {
    let folder = tempfile::tempdir().unwrap();
    let error = Input::open(folder.path().join("absent"), &ReadOptions::new()).unwrap_err();
    let clone = std::panic::catch_unwind(|| error.clone()).unwrap();
    let source = clone.source().unwrap().downcast_ref::<io::Error>().unwrap();
    assert_eq!(source.kind(), io::ErrorKind::NotFound);
    assert!(source.raw_os_error().is_some());
}
