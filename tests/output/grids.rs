//! The uncompressed binary formats, and properties of every format.

use crate::boards::{Case, SMALL, unpack};
use crate::common::Scratch;

#[test]
fn npy_holds_every_type() {
    let scratch = Scratch::new();
    for case in Case::all() {
        scratch.run(&format!("{} -o out.npy", case.command(&scratch))).bytes();
        let bytes = scratch.read("out.npy");
        let mut rest = &bytes[..];
        let header = npyz::NpyHeader::from_reader(&mut rest).unwrap();
        assert_eq!(header.shape(), [case.height as u64, case.width as u64]);
        assert_eq!(header.order(), npyz::Order::C);
        let kind = format!("{}{}'", if case.fraction { 'f' } else { 'u' }, case.size());
        assert!(header.dtype().descr().ends_with(&kind), "{case:?}");
        assert!(rest == case.native_bytes(), "{case:?}");
    }
}

#[test]
fn an_empty_npy_keeps_its_shape() {
    let bytes = Scratch::new().pipe("count - --to npy", "[[],[]]").bytes();
    let mut rest = &bytes[..];
    assert_eq!(npyz::NpyHeader::from_reader(&mut rest).unwrap().shape(), [2, 0]);
    assert!(rest.is_empty());
}

#[test]
fn pgm_has_a_maxval_that_no_reader_rescales() {
    let scratch = Scratch::new();
    for case in Case::up_to_radius(127) {
        let pgm = scratch.run(&format!("{} --to pgm", case.command(&scratch))).bytes();
        let maxval = if case.size() == 1 { 255 } else { 65535 };
        let head = format!("P5\n{} {}\n{maxval}\n", case.width, case.height);
        let samples = pgm.strip_prefix(head.as_bytes()).unwrap();
        assert!(unpack(samples, case.width, 8 * case.size()) == case.stored(), "{case:?}");
    }
}

#[test]
fn pbm_marks_corners_and_pads_with_zeros() {
    let pbm = Scratch::new().pipe("squares - --to pbm", "P1 9 2 110100011 110000011").bytes();
    assert_eq!(pbm, b"P4\n9 2\n\xC1\x80\xC1\x80");
}

#[test]
fn a_format_that_cannot_hold_the_result_names_one_that_can() {
    let scratch = Scratch::new();
    for (args, input, obstacle, advice) in [
        ("count - --to pgm --fraction", SMALL, "fractions", "tif or npy"),
        ("count - --to png --fraction", SMALL, "fractions", "tif or npy"),
        ("count - --to pgm --radius 128", SMALL, "counts above 65,535", "tif or npy"),
        ("count - --to png --radius 128", SMALL, "counts above 65,535", "tif or npy"),
        ("count - --to pbm", SMALL, "counts", "pgm"),
        ("count - --to game --radius 2", SMALL, "counts above 9", "text"),
        ("count - --to game --nodata 2", "P2 2 1 2 1 2", "without data", "text"),
        ("squares - --to game", SMALL, "corners", "text"),
        ("count - --to png", "[]", "0 × 0", "use npy"),
        ("count - --to tif", "[[],[]]", "0 × 2", "use npy"),
        ("generate 2147483648x1 --to png", "", "2,147,483,648 × 1", "tif or npy"),
    ] {
        scratch.pipe(&format!("{args} -o out"), input).fails_with(&["out: ", obstacle, advice]);
        assert!(scratch.names().is_empty());
    }
}

#[test]
fn bytes_do_not_depend_on_threads_memory_or_destination() {
    let scratch = Scratch::new();
    scratch.run("generate 3001x901 --pattern clustered -o board.pbm").bytes();
    for (job, formats) in [
        ("count", &["png", "tif", "json"][..]),
        ("count --radius 9", &["png", "tif"]),
        ("count --fraction", &["tif"]),
        ("squares", &["png", "pbm"]),
    ] {
        for format in formats {
            let command = format!("{job} board.pbm --backend cpu --to {format}");
            scratch.run(&format!("{command} -o out")).bytes();
            for choice in ["--threads 1", "--threads 5 --memory 256KiB"] {
                let bytes = scratch.run(&format!("{command} -o - {choice}")).bytes();
                assert!(bytes == scratch.read("out"), "{command} {choice}");
            }
        }
    }
}
