//! Every released item of the library, with its type. Most of this is checked by compiling it.
#![expect(clippy::type_complexity, reason = "each signature is spelled out")]

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::ControlFlow;
use std::path::Path;
use std::str::FromStr;

use bitsweep::*;

/// Each item must coerce to the type beside it.
macro_rules! signatures {
    ($($item:expr => $type:ty;)+) => { $(const _: $type = $item;)+ };
}

/// Each type must have the bounds beside it.
macro_rules! bounds {
    ($($($type:ty),+ => [$($bound:tt)+];)+) => {$(
        const _: fn() = || {
            fn has<T: $($bound)+>() {}
            $(has::<$type>();)+
        };
    )+};
}

type In = Input<'static>;
type Out = Output<'static>;
type To = Destination<'static>;
type Bytes = Array<'static, u8>;
type Slice = &'static [u8];

signatures! {
    count => fn(In) -> Result<Grid>;
    squares => fn(In) -> Result<u64, Error>;
    corners => fn(In) -> Result<Grid<u8>>;
    adapters => fn() -> Vec<Adapter>;
    simd_level => fn() -> &'static str;
    threads => fn() -> usize;
    set_threads => fn(usize);
    discard_unfinished_outputs => fn(fn());
    Error::kind => fn(&Error) -> ErrorKind;

    Board::new => fn(usize, usize) -> Result<Board>;
    Board::from_rows => fn(&[Vec<bool>]) -> Result<Board>;
    Board::from_bytes => fn(usize, usize, &[u8]) -> Result<Board>;
    Board::width => fn(&Board) -> usize;
    Board::height => fn(&Board) -> usize;
    Board::get => fn(&Board, usize, usize) -> bool;
    Board::set => fn(&mut Board, usize, usize, bool);
    Array::new => fn(usize, usize, Slice) -> Result<Bytes>;
    Array::strided => fn(usize, usize, Slice, [isize; 2]) -> Result<Bytes>;
    Array::nodata => fn(Bytes, u8) -> Bytes;
    Extent::new => fn(i64, i64, u64, u64) -> Extent;
    Grid::extent => fn(&Grid) -> Extent;
    Grid::values => fn(&Grid<f32>) -> &[f32];
    Grid::into_values => fn(Grid<u16>) -> Vec<u16>;
    ValueType::size => fn(ValueType) -> usize;

    Generator::new => fn(u64, u64) -> Result<Generator>;
    Generator::density => fn(Generator, f64) -> Result<Generator>;
    Generator::mines => fn(Generator, u64) -> Result<Generator>;
    Generator::seed => fn(Generator, u64) -> Generator;
    Generator::pattern => fn(Generator, Pattern) -> Generator;
    Generator::board => fn(&Generator) -> Result<Board>;

    Window::new => fn(u32) -> Result<Window>;
    Window::shape => fn(Window, Shape) -> Window;
    Window::edge => fn(Window, Edge) -> Window;
    Window::include_center => fn(Window, bool) -> Window;
    Window::fraction => fn(Window, bool) -> Window;
    Window::cells => fn(&Window) -> u32;
    Window::value_type => fn(&Window) -> ValueType;

    ReadOptions::new => fn() -> ReadOptions;
    ReadOptions::set => fn(ReadOptions, SetRule) -> ReadOptions;
    ReadOptions::invert => fn(ReadOptions, bool) -> ReadOptions;
    ReadOptions::nodata => fn(ReadOptions, Nodata) -> ReadOptions;
    ReadOptions::kind => fn(ReadOptions, Kind) -> ReadOptions;
    ReadOptions::prefer_points => fn(ReadOptions, bool) -> ReadOptions;
    ReadOptions::size => fn(ReadOptions, u64, u64) -> ReadOptions;
    Input::open => fn(String, &ReadOptions) -> Result<In>;
    Input::stdin => fn(&ReadOptions) -> Result<In>;
    Input::from_reader => fn(Slice, &str, &ReadOptions) -> Result<In>;
    Input::extent => fn(&In) -> Extent;
    Input::kind => fn(&In) -> Kind;
    Input::is_json => fn(&In) -> bool;
    Input::named => fn(In, &str) -> In;

    Destination::file => fn(String) -> Result<To>;
    Destination::stdout => fn() -> To;
    Destination::writer => fn(Vec<u8>, &str) -> To;
    Format::from_path => fn(&Path) -> Option<Format>;
    Output::grid => fn(To, Format) -> Out;
    Output::list => fn(To) -> Out;
    Output::heatmap => fn(To) -> Out;
    Output::tiles => fn(String) -> Result<Out>;
    Output::rows => fn(fn(Rows<'_>)) -> Out;
    Output::style => fn(Out, &Heatmap) -> Out;
    Heatmap::new => fn() -> Heatmap;
    Heatmap::size => fn(Heatmap, u32) -> Result<Heatmap>;
    Heatmap::reduce => fn(Heatmap, Reduce) -> Heatmap;
    Heatmap::colormap => fn(Heatmap, Colormap) -> Heatmap;
    Heatmap::range => fn(Heatmap, f64, f64) -> Result<Heatmap>;
    Heatmap::bare => fn(Heatmap, bool) -> Heatmap;

    Sweep::count => fn(Window) -> Sweep;
    Sweep::squares => fn() -> Sweep;
    Sweep::cells => fn() -> Sweep;
    Sweep::backend => fn(Sweep, Backend) -> Sweep;
    Sweep::adapter => fn(Sweep, &str) -> Sweep;
    Sweep::kernel => fn(Sweep, Kernel) -> Sweep;
    Sweep::verify => fn(Sweep, bool) -> Sweep;
    Sweep::memory => fn(Sweep, u64) -> Sweep;
    Sweep::region => fn(Sweep, Extent) -> Sweep;
    Sweep::stats => fn(Sweep, bool) -> Sweep;
    Sweep::observe => fn(Sweep, fn(Event<'_>) -> ControlFlow<()>) -> Sweep;
    Sweep::value_type => fn(&Sweep) -> ValueType;
    Sweep::extent => fn(&Sweep, &Input<'_>) -> Result<Extent>;
    Sweep::run => fn(&Sweep, In, Vec<Out>) -> Result<Summary>;
    Sweep::fill => fn(&Sweep, In, &mut [u32]) -> Result<Summary>;
    Sweep::grid => fn(&Sweep, In) -> Result<Grid<f32>>;

    Bench::new => fn() -> Bench;
    Bench::sizes => fn(Bench, &[u32]) -> Result<Bench>;
    Bench::count => fn(Bench, Option<Window>) -> Bench;
    Bench::squares => fn(Bench, bool) -> Bench;
    Bench::adapter => fn(Bench, &str) -> Bench;
    Bench::observe => fn(Bench, fn(&str)) -> Bench;
    Bench::run => fn(&Bench, Vec<(To, BenchFormat)>) -> Result<BenchReport>;

    |a| (a.index, a.name, a.kind, a.software) => fn(Adapter) -> (usize, String, &'static str, bool);
    |a| (a.api, a.driver) => fn(Adapter) -> (&'static str, String);
    |a| [a.max_buffer_bytes, a.max_binding_bytes] => fn(Adapter) -> [u64; 2];
    |a| [a.max_texture_side, a.max_workgroups] => fn(Adapter) -> [u32; 2];
    |s| (s.extent, s.backend, s.device) => fn(Summary) -> (Extent, Backend, String);
    |s| (s.seconds, s.verified, s.squares) => fn(Summary) -> (f64, bool, Option<u64>);
    |s| s.count_stats => fn(Summary) -> Option<CountStats>;
    |s| s.square_stats => fn(Summary) -> Option<SquareStats>;
    |s| (s.set, s.histogram) => fn(CountStats) -> (u64, Vec<u64>);
    |s| [s.set, s.corners, s.perimeter] => fn(SquareStats) -> [u64; 3];
    |s| [s.euler4, s.euler8] => fn(SquareStats) -> [i64; 2];
    |r| (r.top, r.width, r.values) => fn(Rows<'_>) -> (u64, usize, Values<'_>);
    Extent { x: 0_i64, y: 0_i64, width: 0_u128, height: 0_u128 } => Extent;
    [Values::U8(&[]), Values::U16(&[]), Values::U32(&[]), Values::F32(&[])] => [Values<'_>; 4];
    [u8::TYPE, ValueType::U8, ValueType::U16, ValueType::U32, ValueType::F32] => [ValueType; 5];
    [BenchFormat::Json, BenchFormat::Csv, BenchFormat::Markdown, BenchFormat::Chart] => [BenchFormat; 4];
    [ErrorKind::Input, ErrorKind::Options, ErrorKind::Io, ErrorKind::ClosedPipe] => [ErrorKind; 4];
    [ErrorKind::Gpu, ErrorKind::Mismatch, ErrorKind::Cancelled] => [ErrorKind; 3];
    |event| match event {
        Event::Note(note) => note.len() as u64,
        Event::Progress { done, total, .. } => total - done,
        _ => 0,
    } => fn(Event<'_>) -> u64;
}

bounds! {
    Error => [std::error::Error + Clone + Send + Sync];
    Sweep, Bench, BenchReport, Generator, Points, Heatmap, ReadOptions => [Clone + Debug + Send + Sync];
    Bench, Points, Heatmap, ReadOptions, Window, Extent, Nodata => [Default];
    Backend, Kernel, Shape, Edge, Pattern, Reduce, Colormap => [Default];
    Board, Adapter, CountStats => [Clone + Debug + Eq + Send + Sync];
    Window, Extent, SquareStats, ValueType, ErrorKind, BenchFormat, Event<'_> => [Copy + Debug + Eq + Send + Sync];
    Summary, Grid<f32>, SetRule => [Clone + Debug + PartialEq + Send + Sync];
    Nodata, Values<'_> => [Copy + Debug + PartialEq + Send + Sync];
    Bytes, Rows<'_> => [Copy + Debug + Send + Sync];
    In, Out, To => [Debug + Send];
    Adapter, Extent, BenchReport => [Display];
    SetRule, Nodata => [FromStr<Err = Error>];
    Board, &'static Board, Points, &Generator, Bytes => [Into<In>];
    Points => [From<Vec<[i64; 2]>> + FromIterator<[i64; 2]>];
    bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64 => [Element];
    u8, u16, u32, f32 => [Value];
}

#[test]
fn keywords_keep_their_words() {
    fn check<T>(all: &[T], name: fn(T) -> &'static str, variants: &[T], words: &str)
    where
        T: Copy + Debug + Display + Eq + Hash + FromStr<Err = Error>,
    {
        assert_eq!(
            variants.iter().map(|&variant| name(variant)).collect::<Vec<_>>().join(" "),
            words
        );
        for variant in variants {
            assert!(all.contains(variant) && variant.to_string().parse::<T>().unwrap() == *variant);
        }
    }
    macro_rules! words {
        ($($type:ident: $($variant:ident)+ = $words:literal;)+) => {
            $(check($type::ALL, $type::name, &[$($type::$variant),+], $words);)+
        };
    }
    words! {
        Backend: Auto Gpu Cpu = "auto gpu cpu";
        Kernel: Cell Packed = "cell packed";
        Shape: Box Disc Diamond = "box disc diamond";
        Edge: Zero Nearest Reflect Mirror Wrap WrapX = "zero nearest reflect mirror wrap wrap-x";
        Kind: Board Points = "board points";
        Pattern: Uniform Clustered = "uniform clustered";
        Reduce: Mean Max = "mean max";
        Format: Text Game Json Csv Npy Pgm Pbm Png Tif = "text game json csv npy pgm pbm png tif";
        Colormap: Viridis Magma Inferno Cividis Turbo Grey Minesweeper
            = "viridis magma inferno cividis turbo grey minesweeper";
    }
}

#[test]
fn a_type_of_the_users_own_is_still_an_element() {
    #[derive(Clone, Copy, PartialEq)]
    struct Class(u8);
    impl Element for Class {
        fn is_set(self) -> bool {
            self.0 == 7
        }
    }
    let classes = [Class(7), Class(1), Class(7)];
    let grid = count(Array::new(3, 1, &classes).unwrap()).unwrap();
    assert_eq!(grid.rows().collect::<Vec<_>>(), [[0, 2, 0]]);
}
