//! The Rust programs in the README, the manual and the rustdoc examples of 0.2.0.
//!
//! Each test is named after the item that the example documents. Use no other public name here:
//! names that those docs do not show are free to change.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::with_inputs;

type TestResult = Result<(), bitsweep::Error>;

#[test]
fn readme_and_crate_in_memory() -> TestResult {
    let board = bitsweep::Board::from_rows(&[[true, true, false], [true, true, false]])?;
    assert_eq!(bitsweep::count(&board)?.values(), [3, 3, 2, 3, 3, 2]);
    assert_eq!(bitsweep::squares(&board)?, 1);
    Ok(())
}

#[test]
fn crate_streaming() -> TestResult {
    use bitsweep::{Destination, Format, Input, Output, ReadOptions, Sweep, Window};

    let input = Input::from_reader("*..\n...\n".as_bytes(), "a drawing", &ReadOptions::new())?;
    let (mut text, mut picture) = (Vec::new(), Vec::new());
    let outputs = [
        Output::grid(Destination::writer(&mut text, "the grid"), Format::Game),
        Output::heatmap(Destination::writer(&mut picture, "the figure")),
    ];
    let summary = Sweep::count(Window::default()).stats(true).verify(true).run(input, outputs)?;
    assert_eq!(text, b"*1 \n11 \n");
    assert_eq!(summary.count_stats.unwrap().histogram[..2], [3, 3]);
    assert!(picture.starts_with(b"\x89PNG"));
    Ok(())
}

/// A comment in the streaming example says that `Input::open` and `Destination::file` take paths.
#[test]
fn crate_streaming_with_paths() -> TestResult {
    use bitsweep::{Destination, Format, Input, Output, ReadOptions, Sweep, Window};

    let scratch = with_inputs();
    scratch.write("drawing.txt", "*..\n...\n");
    let input = Input::open(scratch.path("drawing.txt"), &ReadOptions::new())?;
    let outputs = [Output::grid(Destination::file(scratch.path("grid.game"))?, Format::Game)];
    Sweep::count(Window::default()).run(input, outputs)?;
    assert_eq!(scratch.read("grid.game"), b"*1 \n11 \n");
    Ok(())
}

#[test]
fn count() -> TestResult {
    let board = bitsweep::Board::from_rows(&[
        [true, false, false],
        [false, true, false],
        [false, false, false],
    ])?;
    assert_eq!(bitsweep::count(&board)?.values(), [1, 2, 1, 2, 1, 1, 1, 1, 1]);
    Ok(())
}

#[test]
fn squares() -> TestResult {
    let points = bitsweep::Points::from(vec![[0, 0], [0, 1], [1, 1], [1, 0], [0, 2], [1, 2]]);
    assert_eq!(bitsweep::squares(points)?, 2);
    Ok(())
}

#[test]
fn corners() -> TestResult {
    let board = bitsweep::Board::from_rows(&[[true; 3]; 2])?;
    assert_eq!(bitsweep::corners(&board)?.values(), [1, 2, 1, 1, 2, 1]);
    Ok(())
}

#[test]
fn sweep() -> TestResult {
    use bitsweep::{Destination, Format, Generator, Output, Shape, Sweep, Window};

    let board = Generator::new(2000, 1000)?.seed(7);
    let mut npy = Vec::new();
    let outputs = [Output::grid(Destination::writer(&mut npy, "counts"), Format::Npy)];
    let window = Window::new(10)?.shape(Shape::Disc);
    let summary = Sweep::count(window).stats(true).run(&board, outputs)?;
    assert_eq!(summary.count_stats.unwrap().histogram.iter().sum::<u64>(), 2_000_000);
    Ok(())
}

#[test]
fn sweep_filter() -> TestResult {
    use bitsweep::{Board, Sweep, Window};

    let blinker = Board::from_rows(&[[false; 3], [true; 3], [false; 3]])?;
    let life = Sweep::filter(Window::default(), ["B3/S23".parse()?], 5);
    assert_eq!(life.board(&blinker)?, Board::from_rows(&[[false, true, false]; 3])?);
    Ok(())
}

#[test]
fn array() -> TestResult {
    use bitsweep::Array;

    let cover = [0.5, 0.0, -9999.0, 1.0, f32::NAN, 0.0];
    let board = Array::new(3, 2, &cover)?.nodata(-9999.0);
    assert_eq!(bitsweep::count(board)?.values(), [1, 2, u8::MAX, 1, 2, 0]);

    let transposed = Array::strided(2, 3, &cover, [3, 1])?;
    assert_eq!(bitsweep::count(transposed)?.values(), [1, 1, 3, 3, 0, 1]);
    Ok(())
}

#[test]
fn generator() -> TestResult {
    let board = bitsweep::Generator::new(30, 16)?.mines(99)?.seed(7).board()?;
    let cells = (0..16).flat_map(|y| (0..30).map(move |x| (x, y)));
    assert_eq!(cells.filter(|&(x, y)| board.get(x, y)).count(), 99);

    let same: bitsweep::Generator = "random:30x16,mines=99,seed=7".parse()?;
    assert_eq!(same.board()?, board);
    Ok(())
}

#[test]
fn window() -> TestResult {
    use bitsweep::{Edge, Shape, ValueType, Window};

    let window = Window::new(50)?.shape(Shape::Disc).edge(Edge::Reflect);
    assert_eq!(window.cells(), 7844);
    assert_eq!(window.value_type(), ValueType::U16);
    Ok(())
}

#[test]
fn length() -> TestResult {
    use bitsweep::Length;

    assert_eq!("13".parse::<Length>()?, Length::cells(13));
    assert_eq!("1.5km".parse::<Length>()?, Length::metres(1500.0)?);
    assert_eq!(Length::metres(250.0)?.to_string(), "250m");
    Ok(())
}

#[test]
fn rule() -> TestResult {
    let life: bitsweep::Rule = "B3/S23".parse()?;
    assert_eq!(life.to_string(), "B3/S23");
    Ok(())
}

#[test]
fn set_rule() -> TestResult {
    let forest: bitsweep::SetRule = "41-43, 90".parse()?;
    assert_eq!(forest.to_string(), "41-43,90");
    Ok(())
}

#[test]
fn format_from_path() {
    use bitsweep::Format;

    assert_eq!(Format::from_path("forest.TIFF".as_ref()), Some(Format::Tif));
    assert_eq!(Format::from_path("forest".as_ref()), None);
}

#[test]
fn heatmap() -> TestResult {
    use bitsweep::{Colormap, Heatmap, Reduce};

    let _style = Heatmap::new().size(600)?.reduce(Reduce::Max).colormap(Colormap::Magma);
    Ok(())
}

#[test]
fn spelling() {
    use bitsweep::{Points, Spelling};

    let far_apart = Points::from(vec![[0, 0], [1 << 40, 1 << 40]]);
    let error = bitsweep::corners(far_apart).unwrap_err();
    assert!(error.to_string().ends_with("2 points; choose a part of it with --region X,Y,W,H"));

    let keywords: Spelling = |name, value| Some(format!("{name}=({})", value.unwrap_or("…")));
    assert!(error.spelled(keywords).ends_with("choose a part of it with region=(X,Y,W,H)"));
    assert!(error.spelled(|_, _| None).ends_with("2 points"));
}

#[test]
fn viewer() {
    let (sender, receiver) = std::sync::mpsc::channel();
    // The server runs until the test process ends.
    std::thread::spawn(move || -> TestResult {
        let board = bitsweep::Generator::new(1_000_000, 1_000_000)?;
        let server = bitsweep::Viewer::new(&board).listen(0)?;
        sender.send(server.url().to_string()).unwrap();
        server.run()?;
        Ok(())
    });

    let url = receiver.recv().unwrap();
    let (host, path) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let mut stream = TcpStream::connect(host).unwrap();
    write!(stream, "GET /{path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    assert!(response.starts_with("HTTP/1.1 200") && response.contains("<canvas"), "{response}");
}

/// The example has the sizes 1024 and 4096, and prints the reports.
#[test]
fn bench() -> TestResult {
    use bitsweep::{Bench, Input, ReadOptions, Sweep, Window};

    let report = format!("{}", Bench::new().sizes(&[8])?.run([])?);
    assert!(report.contains("squares"), "{report}");

    let scratch = with_inputs();
    let mask = Input::open(scratch.path("landcover.tif"), &ReadOptions::new())?;
    let report =
        format!("{}", Bench::new().sweep(Sweep::count(Window::new(50)?)).run_on(mask, [])?);
    assert!(report.contains("radius 50"), "{report}");
    Ok(())
}
