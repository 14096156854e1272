use clap::Subcommand as _;
use proptest::prelude::*;
use proptest::sample::select;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::*;
use crate::job::{Job, Operation};
use crate::options::{OptionMap, arguments, to_map, with_changes};
use crate::{
    Backend, ColorScale, Colormap, Edge, Heatmap, Kernel, Kind, ReadOptions, Reduce, Shape, Sweep,
};

/// No input makes a sound binary fail verification, so the status is checked here.
#[test]
fn only_a_mismatch_exits_with_1() {
    assert_eq!([ErrorKind::Mismatch, ErrorKind::Gpu].map(exit_status), [1, 2]);
}

fn one_of(values: &[impl Serialize]) -> BoxedStrategy<Value> {
    select(Vec::from_iter(values.iter().map(|value| json!(value)))).boxed()
}

fn list_of(items: BoxedStrategy<Value>) -> BoxedStrategy<Value> {
    prop::collection::vec(items, 1..4).prop_map(Value::from).boxed()
}

/// Returns some values for an option. A new option fails the test until it is listed here.
fn values(name: &str) -> BoxedStrategy<Value> {
    let ascending = prop::collection::btree_set(-1000..1000, 1..5)
        .prop_map(|limits| limits.into_iter().map(|limit| f64::from(limit) / 1003.0).collect());
    match name {
        "include_center" | "fraction" | "percent" | "only_set" | "verify" | "invert"
        | "openings" | "distinct" => one_of(&[true]),
        "radius" => {
            list_of(one_of(&[json!(0), json!(7), json!(1000), json!("250m"), json!("1.5km")]))
        }
        "inner_radius" => one_of(&[json!(3), json!("100m")]),
        "bounds" => one_of(&["-1.5,-2,0.25,4000000"]),
        "shape" => one_of(Shape::ALL),
        "edge" => one_of(Edge::ALL),
        "connectivity" => one_of(&[4, 8]),
        "value" => one_of(&["label", "size"]),
        "breaks" => ascending.boxed(),
        "rule" => {
            list_of(one_of(&[">=40%", "2,3", "B3/S23", "sieve:5ha", "R5,C0,M1,S34..58,B34..45,NM"]))
        }
        "steps" => any::<u64>().prop_map(Value::from).boxed(),
        "region" => one_of(&["0,0,1,1", "-5,-9223372036854775808,3,40"]),
        "backend" => one_of(Backend::ALL),
        "kernel" => one_of(Kernel::ALL),
        "memory" => (1..1_u64 << 50).prop_map(Value::from).boxed(),
        "adapter" | "title" | "subtitle" | "label" => {
            "[-'\" a=é$]{0,6}".prop_map(Value::from).boxed()
        }
        "reduce" => one_of(Reduce::ALL),
        "colormap" => one_of(Colormap::ALL),
        "range" => one_of(&["-3:0.1", "0.000000001:8", ":0.5", "-2:"]),
        "scale" => one_of(ColorScale::ALL),
        "set" => list_of(one_of(&["dark", "-5--1,90", ">=1,<100", "#00ff00", "0.1"])),
        "as" => one_of(Kind::ALL),
        "size" => one_of(&["640x480"]),
        "nodata" => one_of(&["none", "-9999", "11,0.1"]),
        "band" => one_of(&[1, 3]),
        "cell" => one_of(&["2.5", "0.1"]),
        "columns" => one_of(&["lon,lat", "1,2,the value", "-x,y"]),
        _ => panic!("list some values of {name}"),
    }
}

/// Returns random changes to `defaults`, among the options that have a flag and name no file.
fn changed<T>(defaults: T, skipped: &[&str]) -> impl Strategy<Value = T> + use<T>
where
    T: Serialize + DeserializeOwned + std::fmt::Debug,
{
    let names = to_map(&defaults).into_iter().map(|(name, _)| name);
    let names = names.filter(|name| !skipped.contains(&name.as_str()));
    let changes = names.map(|name| prop::option::of((Just(name.clone()), values(&name))));
    Vec::from_iter(changes).prop_map(move |changes| {
        with_changes(&defaults, &OptionMap::from_iter(changes.into_iter().flatten())).unwrap()
    })
}

fn jobs() -> impl Strategy<Value = Job> {
    let subcommands = Operation::augment_subcommands(clap::Command::default());
    let names = Vec::from_iter(subcommands.get_subcommands().map(|own| own.get_name().to_owned()));
    select(names)
        .prop_flat_map(|name| {
            changed(Job::new(Operation::named(&name).unwrap()), &["job", "footprint"])
        })
        .prop_filter("some options exclude others", |job| job.operation.check().is_ok())
}

proptest! {
    #[test]
    fn a_job_goes_to_a_command_line_and_back(
        job in jobs(),
        reading in changed(ReadOptions::new(), &[]),
        style in changed(Heatmap::new(), &["size", "bare", "format", "breaks", "class_names", "class_colors"]),
    ) {
        let words = [
            vec!["bitsweep".to_owned(), job.operation.name(), "board.pbm".to_owned()],
            job.arguments(),
            arguments(&reading, &ReadOptions::new()),
            arguments(&style, &Heatmap::new()),
        ];
        let line = shlex::try_join(words.iter().flatten().map(String::as_str)).unwrap();
        let matches = command().try_get_matches_from(shlex::split(&line).unwrap());
        let matches = matches.unwrap_or_else(|error| panic!("{line}: {error}"));
        let operation = Operation::from_arg_matches(&matches).unwrap();
        let args = job::JobArgs::from_arg_matches(matches.subcommand().unwrap().1).unwrap();
        prop_assert_eq!(&Job { operation, options: args.options }, &job, "{}", line);
        prop_assert_eq!(args.read_options, reading, "{}", line);
        prop_assert_eq!(args.figure.style, style, "{}", line);
    }

    #[test]
    fn a_job_goes_to_json_and_back(job in jobs()) {
        prop_assert_eq!(Sweep::from_json(&Sweep::of(job.clone()).to_json()).unwrap().job, job);
    }
}
