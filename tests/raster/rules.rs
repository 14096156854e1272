//! `--set`, `--invert` and `--nodata` on each type of sample.

use crate::cells::{cells, noted};
use crate::fixtures::{Band, npy_of};

fn row(dtype: &str, samples: &[u64]) -> Vec<u8> {
    npy_of(&Band::row(samples), dtype, false)
}

#[test]
fn whole_numbers_compare_exactly() {
    for dtype in ["|i1", "<i2", ">i4", "<i8"] {
        let file = row(dtype, &[-128, -1, 0, 1, 64, 127].map(|value: i64| value as u64));
        for (options, expected) in [
            ("", "110111"),
            ("--invert", "001000"),
            ("--set=-1,64", "010010"),
            ("--set >=0", "001111"),
            ("--set >0.5", "000111"),
            ("--set <=-1", "110000"),
            ("--set <1000", "111111"),
            ("--set 1.5,256", "000000"),
            ("--nodata=-128 --invert", "?01000"),
        ] {
            assert_eq!(cells(&file, options), expected, "{dtype} {options}");
        }
    }
    let large = row("<u8", &[1 << 53, (1 << 53) + 1, u64::MAX - 1, u64::MAX]);
    assert_eq!(cells(&large, "--set 9007199254740993 --nodata 18446744073709551615"), "010?");
    assert_eq!(cells(&large, "--set light"), "0011");
}

#[test]
fn floats_match_as_they_were_stored() {
    let values = [f64::NEG_INFINITY, -0.0, 0.0, 1e-7, 0.7, f64::INFINITY, f64::NAN, -f64::NAN];
    let halves = [0xfc00, 0x8000, 0, 2, 0x399a, 0x7c00, 0x7c01, 0xfe00];
    let singles = values.map(|value| (value as f32).to_bits().into());
    for file in [row("<f2", &halves), row(">f4", &singles), row("<f8", &values.map(f64::to_bits))] {
        for (options, expected) in [
            ("", "10011100"),
            ("--invert", "01100000"),
            ("--set 0.7,1e-7", "00011000"),
            ("--set >=0.7", "00001100"),
            ("--set <0", "10000000"),
            ("--set dark", "11110000"),
            ("--nodata nan", "100111??"),
            ("--nodata 0", "1??11100"),
        ] {
            assert_eq!(cells(&file, options), expected, "{options}");
        }
    }
}

#[test]
fn a_long_list_of_values_matches_each() {
    let file = row("<u2", &Vec::from_iter(0..24));
    assert_eq!(cells(file, "--set 1,3,5,7,9,11,13,15,17,19,21,23"), "01".repeat(12));
}

#[test]
fn a_class_map_is_noted_until_a_rule_is_named() {
    let file = row("|u1", &[2, 1, 0, 2]);
    noted(&file, "", &["2 and 1", "--set"]);
    noted(&file, "--set nonzero", &[]);
    noted(&file, "--nodata 1", &[]);
    noted(row("|u1", &[255, 0, 255]), "", &[]);
    noted(row("<f4", &[0.1_f32, f32::NAN, 0.3].map(|v| v.to_bits().into())), "", &["0.1 and 0.3"]);
    assert_eq!(cells(&file, "--set 2 --nodata 0"), "10?1");
}

#[test]
fn a_second_value_is_found_in_the_very_last_cell() {
    let band =
        Band::from_fn(3000, 200, |x, y| if (x, y) == (2999, 199) { 9 } else { x as u64 % 2 });
    noted(npy_of(&band, "|u1", false), "", &["1 and 9"]);
}
