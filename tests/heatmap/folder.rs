//! How the output folder for tiles is created, replaced and protected.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::common::Scratch;
use crate::grids::landscape;

/// Every file and folder below `root`, with each file's bytes.
fn contents(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let bytes = fs::read(&path).unwrap_or_default();
            found.insert(path.strip_prefix(root).unwrap().to_owned(), bytes);
            folders.extend(path.is_dir().then_some(path));
        }
    }
    found
}

/// Copies a stored tile folder of a 3 × 2 board. Release 0.1.0 wrote `v1`, and 0.2.0 wrote `v2`
/// with `printf '**.\n.*.\n' | bitsweep count - --tiles v2`.
pub fn copy_released_tiles(version: &str, target: &Path) {
    let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/heatmap/released-tiles");
    let source = released.join(version);
    for (path, bytes) in contents(&source).into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
        fs::create_dir_all(target.join(&path).parent().unwrap()).unwrap();
        fs::write(target.join(path), bytes).unwrap();
    }
}

fn with_boards() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("large.pgm", landscape(600, 600)).write("small.pgm", landscape(9, 9));
    scratch
}

#[test]
fn a_second_run_leaves_nothing_of_the_first() {
    let scratch = with_boards();
    fs::create_dir(scratch.path("used")).unwrap();
    copy_released_tiles("v1", &scratch.path("v1"));
    copy_released_tiles("v2", &scratch.path("v2"));
    scratch.run("count large.pgm --tiles used").bytes();
    for folder in ["used/", "v1", "v2", "new"] {
        scratch.run(&format!("count small.pgm --tiles {folder}")).bytes();
    }
    for folder in ["used", "v1", "v2"] {
        assert!(contents(&scratch.path(folder)) == contents(&scratch.path("new")), "{folder}");
    }
    assert_eq!(scratch.names(), ["large.pgm", "new", "small.pgm", "used", "v1", "v2"]);
}

#[test]
fn a_failed_run_leaves_the_folder_as_it_was() {
    let scratch = with_boards();
    scratch.run("count small.pgm --tiles out").bytes();
    let before = contents(&scratch.path(""));
    for folder in ["out", "new"] {
        let command = format!("count - --memory 256KiB --tiles {folder}");
        scratch.pipe(&command, &scratch.read("large.pgm")[..300_000]).fails_with(&[]);
    }
    assert!(contents(&scratch.path("")) == before);
}

#[test]
fn other_files_are_never_lost() {
    for (is_ours, file) in [
        (false, "notes.txt"),
        (false, "index.html"),
        (false, "heatmap.dzi"),
        (false, "heatmap_files/0/0_0.png"),
        (true, "notes.txt"),
        (true, "index.html"),
        (true, "heatmap_files/3/sketch.png"),
        (true, "heatmap_values/mine/0_0.js"),
    ] {
        let scratch = with_boards();
        if is_ours {
            scratch.run("count small.pgm --tiles out").bytes();
        }
        fs::create_dir_all(scratch.path("out").join(file).parent().unwrap()).unwrap();
        scratch.write(&format!("out/{file}"), "someone's work");
        let before = contents(&scratch.path(""));
        let first_part = file.split('/').next().unwrap();
        scratch.run("count large.pgm --tiles out").fails_with(&["out", first_part, "empty folder"]);
        assert!(contents(&scratch.path("")) == before, "{file}");
    }
}

#[test]
fn a_place_that_cannot_be_a_folder_is_refused_before_the_input_is_read() {
    let scratch = with_boards();
    scratch.pipe("count - --tiles small.pgm", "?").fails_with(&["small.pgm", "not a folder"]);
    scratch.pipe("count - --tiles small.pgm/out", "?").fails_with(&["small.pgm/out"]);
    assert_eq!(scratch.names(), ["large.pgm", "small.pgm"]);
}

#[cfg(unix)]
#[test]
fn a_link_to_a_folder_stays_a_link() {
    let scratch = with_boards();
    fs::create_dir(scratch.path("real")).unwrap();
    std::os::unix::fs::symlink("real", scratch.path("link")).unwrap();
    scratch.run("count small.pgm --tiles link").bytes();
    assert!(scratch.path("link").is_symlink() && scratch.path("real/index.html").is_file());
}
