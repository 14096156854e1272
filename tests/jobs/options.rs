//! The options of a job, before any input is read.

use bitsweep::{Rule, Shape, Sweep, ValueType, Window};

#[test]
fn json_with_a_wrong_option_is_refused_by_name() {
    for (json, start) in [
        (r#"{"job": "count", "radious": 3}"#, "unknown option \"radious\"; choose from"),
        (r#"{"job": "squares", "radius": 3}"#, "unknown option \"radius\""),
        (r#"{"job": "count", "shape": "disc", "percent": "no"}"#, "percent: invalid type"),
        (r#"{"job": "filter", "radius": -1}"#, "radius: \"-1\" is no length"),
        (r#"{"job": "count", "fraction": true, "percent": true}"#, "give either"),
        (r#"{"job": "blur"}"#, "job: unknown variant"),
        ("{}", "\"job\" must name an operation"),
        ("[]", "expected a JSON object"),
    ] {
        let error = Sweep::from_json(json).unwrap_err().to_string();
        assert!(error.starts_with(start), "{json}: {error}");
    }
}

#[test]
fn the_error_for_a_bad_rule_lists_the_forms() {
    const FORMS: &str = "a rule is a count such as '>=5', '<3', 2,3 or 4-8; a share such as '>=40%'; \
        births and survivals such as B3/S23 or B34-45/S33-57; Golly's B13/S012V or \
        R5,C0,M1,S34..58,B34..45,NM; dilate, erode, open, close, majority or outline; or \
        sieve:N, fill or fill:N, where N is cells or an area such as 50ha";
    let bad = ["", "life", "B3", "B3/B2", "B3/S2x", "8-4", ">=", ">=101%", "40%", ">=4.5", "-1"];
    let three_states = "R2,C3,M1,S3..5,B7..8,NM";
    let reversed = "R2,C0,M1,S3..0,B4..5,NM";
    for text in bad.into_iter().chain([three_states, reversed, "B2/S3H", "R0,C0,M1,S1..1,B1..1,NM"])
    {
        assert!(text.parse::<Rule>().unwrap_err().to_string().ends_with(FORMS), "{text}");
    }
}

#[test]
fn counts_take_the_smallest_type_and_never_equal_nodata() {
    for (&shape, radius) in Shape::ALL.iter().flat_map(|shape| (0..=200).map(move |r| (shape, r))) {
        for center in [false, true] {
            let window = Window::new(radius).unwrap().shape(shape).include_center(center);
            let (smallest, nodata) = match window.cells() {
                0..=0xFF => (ValueType::U8, 0xFF),
                0x100..=0xFFFF => (ValueType::U16, 0xFFFF),
                _ => (ValueType::U32, u32::MAX),
            };
            assert_eq!(window.value_type(), smallest);
            assert!(window.cells() < nodata);
        }
    }
}

#[test]
fn a_cell_table_keeps_the_rows_whose_value_is_set() {
    let options = bitsweep::ReadOptions::new().cell_table("x", "y", "tree");
    let table = "x,y,tree\n0,0,1\n1,0,0\n2,0,1\n".as_bytes();
    let input = bitsweep::Input::from_reader(table, "table", &options).unwrap();
    assert_eq!(bitsweep::count(input).unwrap().values(), [0, 2, 0]);
}
