//! Boards borrowed from slices, in any order and of any type.

use bitsweep::{Array, Board, Edge, Element, Extent, Input, ReadOptions, Result, Sweep, Window};

/// Values from `choices`, with no period that a stride could hide behind.
fn scattered<T: Copy>(choices: &[T], length: usize) -> Vec<T> {
    (0..length).map(|index| choices[(index * index % 8191) % choices.len()]).collect()
}

fn cells_of<T: Element>(array: Array<'_, T>) -> Vec<u8> {
    let itself = Window::new(0).unwrap().include_center(true);
    Sweep::count(itself).grid(array).unwrap().into_values()
}

#[test]
fn every_order_gives_each_cell_its_own_value() {
    for (width, height) in [(1, 1), (63, 2), (64, 65), (129, 7), (3, 200), (300, 1100)] {
        let values = scattered(&[0_i32, 1, -7, 256, 0], 6 * width * height + 5 * height);
        let (w, h) = (width as isize, height as isize);
        let orders = [[1, w], [1, w + 5], [2, 3 * w], [h, 1], [3 * h, 2], [0, 1], [1, 0]];
        for [across, down] in orders {
            for signs in [[1, 1], [-1, 1], [1, -1], [-1, -1]] {
                let steps = [across * signs[0], down * signs[1]];
                let expected = |cell: isize| {
                    let x = if signs[0] > 0 { cell % w } else { w - 1 - cell % w };
                    let y = if signs[1] > 0 { cell / w } else { h - 1 - cell / w };
                    match values[(x * across + y * down) as usize] {
                        -7 => u8::MAX,
                        value => u8::from(value != 0),
                    }
                };
                let array = Array::strided(width, height, &values, steps).unwrap().nodata(-7);
                let is_right = cells_of(array).into_iter().eq((0..w * h).map(expected));
                assert!(is_right, "{array:?}");
            }
        }
    }
}

#[test]
fn an_array_is_read_as_its_npy_file_is() {
    let values = scattered(&[0_i16, 41, 42, -1, 7, 0], 130 * 70);
    let mut npy =
        b"\x93NUMPY\x01\0\x76\0{'descr':'<i2','fortran_order':True,'shape':(70,130)}".to_vec();
    npy.resize(128, b' ');
    npy.extend_from_slice(bytemuck::cast_slice(&values));
    let array = Array::strided(130, 70, &values, [70, 1]).unwrap();
    let rules = ["41-42", "7"].map(|rule| rule.parse().unwrap());
    let options = ReadOptions::new().sets(rules).nodata("-1".parse().unwrap()).invert(true);
    let [from_array, from_file] =
        [array.read(&options), Input::from_reader(&npy[..], "npy", &options)].map(|input| {
            let mut counts = vec![0_u8; 2 * values.len()];
            Sweep::count(Window::default()).fill(input.unwrap(), &mut counts).unwrap();
            counts
        });
    assert!(from_array == from_file && from_array.contains(&u8::MAX));
}

#[test]
fn a_mask_marks_cells_without_data() {
    let array = Array::new(3, 1, &[1, 1, 0]).unwrap();
    let mask = [false, true, false];
    assert_eq!(cells_of(array.mask(Array::new(3, 1, &mask).unwrap()).unwrap()), [1, 255, 0]);
    let error = array.mask(Array::new(1, 3, &mask).unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "mask: is 1 × 3, but the board is 3 × 1");
}

#[test]
fn a_share_leaves_out_nan() {
    let array = Array::new(4, 1, &[0.0, 1.0, f32::NAN, -9.0]).unwrap();
    let percent = Sweep::count(Window::default().include_center(true).percent(true));
    assert_eq!(percent.grid::<u8>(array).unwrap().values(), [50, 50, 255, 100]);
    assert_eq!(percent.grid::<u8>(array.nodata(-9.0)).unwrap().values(), [50, 50, 255, 255]);
}

#[test]
fn nan_is_never_set_and_may_be_nodata() {
    let values = [0.0, -0.0, f64::NAN, -f64::NAN, f64::NEG_INFINITY, 5e-324].repeat(12);
    let array = Array::new(72, 1, &values).unwrap();
    assert_eq!(cells_of(array), [0, 0, 0, 0, 1, 1].repeat(12));
    assert_eq!(cells_of(array.nodata(f64::NAN)), [0, 0, 255, 255, 1, 1].repeat(12));
    assert_eq!(cells_of(array.nodata(0.0)), [255, 255, 0, 0, 1, 1].repeat(12));
}

#[test]
fn regions_and_wrapping_skip_to_their_rows() {
    let values = scattered(&[0_u8, 1, 200], 150 * 90);
    let array = Array::new(150, 90, &values).unwrap();
    let board = Board::from_bytes(150, 90, &values).unwrap();
    let sweep = Sweep::count(Window::new(3).unwrap().edge(Edge::Wrap)).memory(4096);
    for sweep in [sweep.clone(), sweep.region(Extent::new(70, 40, 80, 50))] {
        assert_eq!(sweep.grid::<u8>(array).unwrap(), sweep.grid(&board).unwrap());
    }
}

#[test]
fn a_slice_that_does_not_fit_is_refused() {
    let message = |array: Result<Array<'_, bool>>| array.unwrap_err().to_string();
    assert_eq!(message(Array::new(2, 2, &[true; 5])), "an array of 2 × 2: got 5 values");
    assert_eq!(
        message(Array::strided(2, 2, &[true; 4], [-1, 3])),
        "an array of 2 × 2: strides of [-1, 3] need 5 values, not 4"
    );
    assert!(Array::strided(3, 3, &[true], [isize::MIN, isize::MAX]).is_err());
    assert!(message(Array::strided(usize::MAX, 1, &[true], [0, 0])).contains("limit"));
    for (width, height) in [(0, 0), (0, 3), (3, 0)] {
        let array = Array::<bool>::strided(width, height, &[], [-1, -9]).unwrap();
        assert!(cells_of(array).is_empty());
    }
}
