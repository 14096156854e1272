//! Damages options and coordinate systems at random, and runs those that are still accepted.

use bitsweep::{Backend, Destination, Heatmap, Input, Output, ReadOptions, Result, Sweep};

use crate::common::Scratch;
use crate::fixtures::Random;
use crate::mutation::{damage, iterations};

const MAP: &str =
    "ncols 4\nnrows 3\nxllcorner 9000\nyllcorner 40\ncellsize 30\n1 0 1 1\n0 1 1 0\n1 1 0 1\n";
const NUMBERS: [&str; 10] =
    ["0", "3", "-2", "1.5", "70", "4000000000", "9e15", "1e99", "1e-99", ""];

/// Checks that `run` never panics on a damaged specimen, and that it both succeeds and fails.
fn mutate(specimens: &[&str], run: impl Fn(&str) -> Result<()>) {
    let mut random = Random(3);
    let mut outcomes = [0; 2];
    for specimen in specimens {
        run(specimen).expect(specimen);
        for _ in 0..iterations() {
            let mut bytes = specimen.as_bytes().to_vec();
            let digits = Vec::from_iter((0..bytes.len()).filter(|&at| bytes[at].is_ascii_digit()));
            let at = digits[random.below(digits.len())];
            bytes.splice(at..=at, NUMBERS[random.below(NUMBERS.len())].bytes());
            (0..random.below(2)).for_each(|_| damage(&mut bytes, &mut random));
            let text = String::from_utf8_lossy(&bytes);
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(&text)));
            outcomes[usize::from(outcome.unwrap_or_else(|_| panic!("on {text:?}")).is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 0), "{outcomes:?}");
}

fn run_on_map(scratch: &Scratch, sweep: Sweep, outputs: Vec<Output<'_>>) -> Result<()> {
    let input = Input::open(scratch.path("map.asc"), &ReadOptions::new())?;
    sweep.backend(Backend::Cpu).run(input, outputs).map(drop)
}

fn map() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("map.asc", MAP).write("map.prj", "EPSG:32612");
    scratch
}

#[test]
fn a_damaged_job_runs_or_is_refused() {
    let scratch = map();
    let jobs = [
        r#"{"job":"filter","rule":"R2,C0,M1,S3..8,B4..5,NM"}"#,
        r#"{"job":"filter","rule":["B13/S012V","sieve:2","fill:0.5ha"]}"#,
        r#"{"job":"filter","rule":["sieve:900m2",">=40.5%"],"radius":"60m"}"#,
        r#"{"job":"count","radius":[2,"90m"],"inner_radius":1,"bounds":"9010,50,9100.5,120"}"#,
        r#"{"job":"components","connectivity":4,"region":"1,0,3,2"}"#,
    ];
    mutate(&jobs, |json| run_on_map(&scratch, Sweep::from_json(json)?.stats(true), Vec::new()));
}

#[test]
fn a_damaged_style_draws_or_is_refused() {
    let scratch = map();
    let styles = [
        r#"{"range":":2.5","scale":"log"}"#,
        r#"{"range":"1.5:"}"#,
        r##"{"breaks":[1,3],"class_colors":["#102030","teal","rgb(1 2 3)"]}"##,
    ];
    mutate(&styles, |json| {
        let style = Heatmap::from_json(json)?.size(8)?.format(bitsweep::FigureFormat::Svg);
        let figure = Output::heatmap(Destination::writer(std::io::sink(), "figure")).style(&style);
        run_on_map(&scratch, Sweep::count(bitsweep::Window::default()), vec![figure])
    });
}

#[test]
fn a_damaged_coordinate_system_gives_lengths_or_an_error() {
    let scratch = map();
    let systems = [
        "+proj=sinu +lon_0=10 +x_0=500 +R=6371007",
        "+proj=lcc +lat_1=33 +lat_2=45 +lat_0=39 +lon_0=-96 +ellps=GRS80 +to_meter=0.3048",
        r#"PROJCS["a",GEOGCS["b",DATUM["c",SPHEROID["d",6378137,298.257]],UNIT["degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],PARAMETER["central_meridian",9],PARAMETER["scale_factor",0.9996],UNIT["metre",1]]"#,
    ];
    mutate(&systems, |text| {
        scratch.write("map.prj", text);
        let sweep = Sweep::from_json(r#"{"job":"count","radius":"40m","breaks":[2]}"#)?;
        run_on_map(&scratch, sweep.stats(true), Vec::new())
    });
}

#[test]
fn damaged_decimal_points_are_read_or_refused() {
    let tables =
        ["x,y,kind\n0.5,-1.25,1\n2.75e0,3,0\n0.51,-1.3,2\n", "x;y;kind\n0,5;1,5;1\n2,25;3;1\n"];
    mutate(&tables, |text| {
        let options = ReadOptions::new().cell(0.5)?.cell_table("x", "y", "kind");
        let input = Input::from_reader(text.as_bytes(), "table", &options)?;
        Sweep::squares().backend(Backend::Cpu).run(input, []).map(drop)
    });
}
