//! Bitsweep reads its own output back without options: the values, the nodata and the position.

use bitsweep::{Array, Destination, Format, Input, Output, ReadOptions, Sweep, Window};
use proptest::prelude::*;
use proptest::sample::select;

use crate::common::{Run, Scratch, for_all, has_program};

const PLACE: &str = "<GeoTransform>500000.0, 30.0, 0.0, 4000000.0, 0.0, -30.0</GeoTransform>";

/// Each cell as 1 if it is set, 0 if it is empty, and 255 if it has no data.
fn cells(input: Input<'_>) -> Vec<u8> {
    let itself = Window::new(0).unwrap().include_center(true);
    Sweep::count(itself).grid(input).unwrap().into_values()
}

/// Converts the file to PGM, and returns the side file that holds its position.
fn position(scratch: &Scratch, name: &str) -> Option<String> {
    let input = Input::open(scratch.path(name), &ReadOptions::new()).unwrap();
    let copy = Output::grid(Destination::file(scratch.path("copy.pgm")).unwrap(), Format::Pgm);
    Sweep::cells().run(input, [copy]).unwrap();
    std::fs::read_to_string(scratch.path("copy.pgm.aux.xml")).ok()
}

fn jobs() -> Vec<Sweep> {
    let wide = Window::new(9).unwrap();
    vec![
        Sweep::filter(Window::default(), ["dilate".parse().unwrap()], 0),
        Sweep::count(Window::default()),
        Sweep::count(Window::default().only_set(true)),
        Sweep::count(Window::default().percent(true)),
        Sweep::count(Window::default().fraction(true)),
        Sweep::count(wide),
        Sweep::squares(),
    ]
}

/// A job's results, with NaN for no data.
fn results(job: &Sweep, input: Input<'_>) -> Vec<f32> {
    use bitsweep::ValueType::{U8, U16};
    let number = |value: u16, nodata: u16| if value == nodata { f32::NAN } else { value.into() };
    match job.layout(&input).unwrap().value_type {
        U8 => Vec::from_iter(
            job.grid::<u8>(input).unwrap().values().iter().map(|&value| number(value.into(), 255)),
        ),
        U16 => Vec::from_iter(
            job.grid::<u16>(input).unwrap().values().iter().map(|&value| number(value, u16::MAX)),
        ),
        _ => job.grid(input).unwrap().into_values(),
    }
}

#[test]
fn every_format_reads_back() {
    let sides = (select(vec![1_usize, 2, 3, 4, 70]), select(vec![1_usize, 2, 3, 5, 20]));
    let boards = sides.prop_flat_map(|(width, height)| {
        (Just(width), prop::collection::vec(select(vec![0_u8, 0, 1, 1, 9]), width * height))
    });
    let cases = (boards, 0..jobs().len(), any::<[bool; 2]>());
    for_all(150, cases, |((width, values), job, [has_gaps, is_map])| {
        let scratch = Scratch::new();
        let header = format!("P5 {width} {} 255\n", values.len() / width);
        scratch.write("in.pgm", [header.as_bytes(), &values].concat());
        if is_map {
            scratch.write("in.pgm.aux.xml", format!("<PAMDataset>{PLACE}</PAMDataset>"));
        }
        let options =
            ReadOptions::new().nodata(if has_gaps { "9" } else { "none" }.parse().unwrap());
        let open = |name: &str, options: &ReadOptions| Input::open(scratch.path(name), options);
        let (is_board, job) = (job == 0, &jobs()[job]);
        let written = results(job, open("in.pgm", &options).unwrap());
        let expect = |is_set: &dyn Fn(f32) -> bool| {
            let cell = |&value: &f32| if value.is_nan() { 255 } else { u8::from(is_set(value)) };
            Vec::from_iter(written.iter().map(cell))
        };
        // The game format shows the mines, so it reads back as the original board.
        for &format in Format::ALL.iter().filter(|&&format| is_board || format != Format::Game) {
            let name = format!("out.{format}");
            let output = Output::grid(Destination::file(scratch.path(&name)).unwrap(), format);
            if let Err(error) = job.run(open("in.pgm", &options).unwrap(), [output]) {
                assert!(error.to_string().contains("format cannot hold"), "{error}");
                continue;
            }
            let read = |options| cells(open(&name, &options).unwrap());
            assert_eq!(read(ReadOptions::new()), expect(&|value| value != 0.0), "{format}");
            // PBM keeps only whether a cell is a corner.
            for least in [0.5, 2.0, 3.0, 51.0].into_iter().filter(|_| format != Format::Pbm) {
                let options = ReadOptions::new().set(format!(">={least}").parse().unwrap());
                assert_eq!(read(options), expect(&|value| value >= least), "{format}, {least}");
            }
            let place = position(&scratch, &name);
            assert_eq!(place.is_some_and(|text| text.contains(PLACE)), is_map, "{format}");
        }
    });
}

#[test]
fn points_keep_their_position() {
    let scratch = Scratch::new();
    scratch.write("p.csv", "x,y\n100,-200\n101,-200\n105,-197\n");
    for name in ["o.tif", "o.npy", "o.csv", "o.png"] {
        scratch.run(&format!("count p.csv -o {name}")).bytes();
        let place = position(&scratch, name).unwrap();
        assert!(place.contains(">100.0, 1.0, 0.0, -200.0, 0.0, 1.0<"), "{name}: {place}");
    }
}

#[test]
fn a_black_in_the_colormap_is_no_empty_cell() {
    let scratch = Scratch::new();
    scratch.write("b.txt", "***\n*.*\n**.\n");
    for style in ["minesweeper", "grey --breaks 5"] {
        scratch.run(&format!("count b.txt -o c.png --colormap {style}")).bytes();
        assert_eq!(scratch.run("count c.png --stats=json").json()["set"], 9, "{style}");
    }
}

#[test]
fn side_files_go_with_their_file_and_a_pipe_gets_a_note() {
    let scratch = Scratch::new();
    scratch.write("gaps.csv", "1,9,0,1\n").write("o.prj", "another file's");
    let write = |nodata: u8, to: &str| {
        scratch.run(&format!("filter gaps.csv --set 1 --nodata {nodata} --rule dilate {to}"))
    };
    assert_eq!(write(9, "-o o.rle").stderr() + &write(9, "-o o.npy").stderr(), "");
    assert_eq!(
        scratch.names(),
        ["gaps.csv", "o.npy", "o.npy.aux.xml", "o.prj", "o.rle", "o.rle.msk"]
    );
    write(7, "-o o.rle").bytes();
    scratch.run("count gaps.csv -o o.npy").bytes();
    assert_eq!(scratch.names(), ["gaps.csv", "o.npy", "o.prj", "o.rle"]);
    assert!(write(9, "--to rle").stderr().contains("needs a side file"));
    assert_eq!(write(7, "--to rle").stderr(), "");
}

#[test]
fn gdal_takes_the_mask_of_a_board() {
    if !has_program("gdal_translate") {
        return;
    }
    let scratch = Scratch::new();
    let board = Array::new(4, 1, &[1, 9, 0, 1]).unwrap().nodata(9);
    let output = Output::grid(Destination::file(scratch.path("b.png")).unwrap(), Format::Png);
    jobs()[0].run(board, [output]).unwrap();
    let mut command = std::process::Command::new("gdal_translate");
    command.current_dir(scratch.path("")).args("-b mask -of ENVI b.png mask.raw".split(' '));
    Run::of(command, "").bytes();
    assert!(scratch.read("mask.raw").iter().map(|&level| level > 0).eq([true, false, true, true]));
}
