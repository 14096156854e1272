use crate::cells::{cells, refused};
use crate::common::Scratch;

#[test]
fn text_that_starts_like_a_signature_is_text() {
    for header in ["P1,P2,P3", "P4 P5 P6", "BMI,age,height,", "II,MM,PK", "GIF,PNG,BMP"] {
        let separator = if header.contains(',') { "," } else { " " };
        let file = format!("{header}\n1,0,0\n0,1,1\n").replace(',', separator);
        assert_eq!(cells(file, ""), "100/011", "{header}");
    }
}

#[test]
fn well_known_forms_are_named() {
    refused(b"\x1f\x8b\x08\0", "", &["gzip"]);
    refused(b"PK\x03\x04", "", &[".npz"]);
    refused(b"%PDF-1.7\n", "", &["PDF"]);
    refused(b"RIFF\x10\0\0\0WEBPVP8 ", "", &["WebP"]);
}

#[test]
fn an_image_is_not_points() {
    refused("P1 2 1 0 1", "--as points", &["--as points"]);
}

#[test]
fn a_folder_is_refused() {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("maps")).unwrap();
    scratch.run("count maps").fails_with(&["maps", "folder"]);
}

#[test]
fn a_redirected_file_is_read_from_where_it_stands() {
    use std::io::{Seek, SeekFrom};
    let scratch = Scratch::new();
    scratch.write("input", "skipP1 3 1 1 0 0");
    let mut file = std::fs::File::open(scratch.path("input")).unwrap();
    file.seek(SeekFrom::Start(4)).unwrap();
    assert_eq!(scratch.command("count -").stdin(file).output().unwrap().stdout, b"0 1 0\n");
}
