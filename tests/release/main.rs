//! What the releases promise: the programs in the user docs of 0.2.0 keep working, and files that
//! 0.1.0 and 0.2.0 wrote keep opening.
//!
//! A change that fails one of these tests breaks a user's program or files. A program here may
//! change only by an upgrade step that CHANGELOG.md gives. The files in `written/` never change.

#[path = "../common/mod.rs"]
mod common;

mod command_line;
mod files_v1;
mod files_v2;
mod library;
mod viewer;

// A helper shared with the heatmap tests.
#[path = "../heatmap/served.rs"]
#[expect(dead_code)]
mod served;

use std::fs;
use std::path::Path;

use common::Scratch;

/// Returns a scratch folder with a copy of `inputs/`: small stand-ins for the files that the docs
/// name. `landcover.tif` has 18 × 10 cells of 100 m, and `land.vrt` is the same map as a mosaic.
fn with_inputs() -> Scratch {
    let scratch = Scratch::new();
    copy_folder("inputs", &scratch.path(""));
    scratch
}

/// Like [`with_inputs`], with the stored files of one format version in `old/`.
fn with_old_files(version: &str) -> Scratch {
    let scratch = with_inputs();
    copy_folder(Path::new("written").join(version), &scratch.path("old"));
    scratch
}

/// Copies a folder recursively. A relative `source` is in `tests/release/`.
fn copy_folder(source: impl AsRef<Path>, target: &Path) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/release").join(source);
    fs::create_dir_all(target).unwrap();
    for entry in fs::read_dir(source).unwrap().map(Result::unwrap) {
        let copy = target.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(entry.path(), &copy);
        } else {
            fs::copy(entry.path(), copy).unwrap();
        }
    }
}
