//! `--set`, `--invert` and `--nodata` on each type of sample.

use bitsweep::{Nodata, SetRule};

use crate::cells::{cells, noted, refused};
use crate::fixtures::{Band, Random, npy_of, png_file};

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
            ("--set=-128--1,64", "110010"),
            ("--set 1e-3-64", "000110"),
            ("--set >=0,<=64", "001110"),
            ("--nodata=-1,127", "1?011?"),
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
fn a_colour_is_matched_in_any_kind_of_picture() {
    let colours = [0, 255, 0, 0, 255, 1, 7, 7, 7];
    let rgb = png_file([3, 1], [8, 2, 0], &[], &[&[0], &colours[..]].concat());
    let deep = png_file(
        [3, 1],
        [16, 2, 0],
        &[],
        &[&[0], colours.map(|it| [it; 2]).as_flattened()].concat(),
    );
    let palette = png_file([3, 1], [8, 3, 0], &[(b"PLTE", &colours)], &[0, 0, 1, 2]);
    for file in [&rgb, &deep, &palette] {
        assert_eq!(cells(file, "--set #00FF00"), "100");
        assert_eq!(cells(file, "--set #00ff01,#070707"), "011");
    }
    assert_eq!(cells(&rgb, "--band 3"), "011");
    assert_eq!(cells("P2 2 1 255 7 8", "--set #070707,#080800"), "10");
    assert_eq!(cells("P1 2 1 1 0", "--set #000000"), "10");
    refused("1 0 1", "--set #000000", &["no colours"]);
}

#[test]
fn a_rule_that_sets_no_cell_is_noted() {
    noted(row("|u1", &[1, 0, 2]), "--set 4", &["no cell", "--set '4'"]);
    noted("1 0 2", "--set 4", &["no cell"]);
    let last = Band::from_fn(70, 900, |x, y| u64::from((x, y) == (69, 899)));
    noted(npy_of(&last, "|u1", false), "--set 1 --memory 4K", &[]);
    noted(npy_of(&last, "|u1", false), "--set 1 --region 0,890,9,10", &[]);
}

#[test]
fn every_accepted_rule_survives_printing_and_parsing() {
    const TOKENS: [&str; 16] =
        ["1", "20", "-", "-", ",", ".", "e", "<", ">", "=", " ", "#", "00ff", "inf", "nan", "é"];
    let mut random = Random(1);
    let mut accepted = 0;
    for _ in 0..100 * crate::mutation::iterations() {
        let text: String = (0..=random.below(7)).map(|_| TOKENS[random.below(16)]).collect();
        if let Ok(rule) = text.parse::<SetRule>() {
            assert_eq!(rule.to_string().parse::<SetRule>().unwrap(), rule, "{text}");
            accepted += 1;
        }
        let is_numbers = text.split(',').all(|part| part.trim().parse::<f64>().is_ok());
        assert_eq!(text.parse::<Nodata>().is_ok(), is_numbers, "{text}");
    }
    assert!(accepted > 100);
    for text in ["5-1", "1,>2", ">1,5", "#00ff0", "1-nan", ""] {
        assert!(text.parse::<SetRule>().is_err(), "{text}");
    }
    assert!(vec!["1"; 17].join(",").parse::<Nodata>().is_err());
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

#[test]
fn a_second_value_among_bytes_is_noted_wherever_it_lies() {
    for (dtype, odd_cell) in [("|u1", 1), ("|u1", 2100 * 300 - 1), ("|i1", 2100 * 200 + 64)] {
        let value = |x, y| if y * 2100 + x == odd_cell { 3 } else { 200 * u64::from(x % 3 == 0) };
        let band = Band::from_fn(2100, 300, value);
        noted(npy_of(&band, dtype, false), "", &["and 3"]);
        let mask = Band::from_fn(2100, 300, |x, y| u64::from(band.get(x, y) > 0));
        assert!(cells(npy_of(&band, dtype, false), "") == mask.expect(1, None));
        noted(npy_of(&mask, dtype, false), "", &[]);
    }
}

#[test]
fn a_thousand_listed_values_match_in_every_wide_type() {
    let listed = Vec::from_iter((0..1000_i64).map(|n| n * n * 37 - 5_000_000));
    let rule = Vec::from_iter(listed.iter().map(i64::to_string)).join(",");
    let values = || listed.iter().step_by(7).flat_map(|&value| [value, value + 1]);
    let integers = Vec::from_iter(values().map(|value| value as u64));
    let doubles = Vec::from_iter(values().map(|value| (value as f64).to_bits()));
    for file in [row("<i4", &integers), row(">i8", &integers), row("<f8", &doubles)] {
        assert_eq!(cells(file, &format!("--set={rule}")), "10".repeat(143));
    }
}
