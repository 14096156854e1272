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
fn unsupported_formats_are_named() {
    refused(b"BZh91AY&SY", "", &["bzip2"]);
    refused([&[b'a'; 257][..], b"ustar\0"].concat(), "", &["tar"]);
    refused("north: 9\nsouth: 0\neast: 9\nwest: 0\nrows: 1\ncols: 3\n1 * 0\n", "", &["GRASS"]);
    refused("\u{feff}#Life 1.05\r\n#P 0 0\r\n**\r\n", "", &["Life 1.05"]);
    refused("%%MatrixMarket matrix coordinate real\n2 2 1\n1 1 5\n", "", &["Matrix Market"]);
    let robot_map = "image: map.pgm\nresolution: 0.05\norigin: [0, 0, 0]\noccupied_thresh: 0.65\n";
    refused(robot_map, "", &["YAML", "picture"]);
    refused(b"%PDF-1.7\n", "", &["PDF"]);
    refused(b"RIFF\x10\0\0\0WEBPVP8 ", "", &["WebP"]);
}

#[test]
fn a_minesweeper_file_is_detected_by_its_structure() {
    let file = [3, 2, 0, 2, 0, 0, 2, 1];
    assert_eq!(cells(file, ""), "100/001");
    assert_eq!(cells(file, "--invert"), "011/110");
    assert_eq!(cells([2, 1, 0, 0], ""), "00");
    // A mine off the board, and a mine too few.
    refused([3, 2, 0, 2, 0, 0, 3, 1], "", &[]);
    refused(&file[..6], "", &[]);
}

#[test]
fn an_image_is_not_points() {
    refused("P1 2 1 0 1", "--as points", &["--as points"]);
    refused("P1 2 1 0 1", "--cell 2", &["--cell"]);
}

#[test]
fn a_folder_is_refused() {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("maps")).unwrap();
    scratch.run("count maps").fails_with(&["maps", "folder"]);
}

#[test]
fn a_redirected_file_is_read_from_its_current_offset() {
    use std::io::{Seek, SeekFrom};
    let scratch = Scratch::new();
    scratch.write("input", "skipP1 3 1 1 0 0");
    let mut file = std::fs::File::open(scratch.path("input")).unwrap();
    file.seek(SeekFrom::Start(4)).unwrap();
    assert_eq!(scratch.command("count -").stdin(file).output().unwrap().stdout, b"0 1 0\n");
}
