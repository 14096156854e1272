//! `count --at`: a table of the counts at some points.

use std::path::{Path, PathBuf};

use super::files::is_dash;
use super::input;
use crate::error::{Error, Result};
use crate::input::InputCells;
use crate::output::{Finished, check_distinct_files};
use crate::{Destination, Format, Input, Kind, ReadOptions, Sweep, ValueType};

/// Checks the names of the table, of the points and of the inputs.
pub fn check(table: &Path, points: &Path, inputs: &[PathBuf]) -> Result<()> {
    if Format::from_path(table).is_some_and(|format| !matches!(format, Format::Csv | Format::Text))
    {
        let table = table.display();
        return Err(Error::options(format!("{table}: --at writes a CSV table; name it FILE.csv")));
    }
    match inputs {
        [input] if is_dash(points) && is_dash(input) => {
            Err(Error::options("the input and --at cannot both be standard input"))
        }
        [_, _, ..] if !points.is_file() => Err(Error::options(format!(
            "{}: --at reads its points once for each input, so they must be in a file",
            points.display()
        ))),
        _ => Ok(()),
    }
}

pub fn run(sweep: &Sweep, input: Input<'_>, path: &Path, mut table: Destination<'_>) -> Result<()> {
    let files = input.0.files.clone();
    files.add(path);
    sweep.job.operation.option_file().into_iter().for_each(|path| files.add(path.as_ref()));
    check_distinct_files([&table].into_iter(), &files)?;
    let layout = sweep.layout(&input)?;
    let names = layout.layer_names();
    let points = read_points(path, &input)?;
    // The run reports the same notes again.
    layout.take_notes();
    let values = sweep.at(input, &points)?;

    let mut csv = csv::Writer::from_writer(Vec::new());
    let names = names.iter().map(|name| if name.is_empty() { "count" } else { name });
    let mut written = csv.write_record(["x", "y"].into_iter().chain(names.clone()));
    let field = |value: &Option<f64>| match (value, layout.value_type) {
        (None, _) => String::new(),
        (Some(value), ValueType::F32) => (*value as f32).to_string(),
        (Some(value), _) => value.to_string(),
    };
    for (point, values) in points.iter().zip(values.chunks(names.len())) {
        let fields = point.iter().map(f64::to_string).chain(values.iter().map(field));
        written = written.and(csv.write_record(fields));
    }
    written.expect("a vector takes any bytes");
    table.write(&csv.into_inner().expect("a vector takes any bytes"))?;
    table.check_not_among(&files)?;
    files.check_unchanged()?;
    Finished::commit(vec![table.finish()?])
}

/// The points' reader gives only whole cells, so this asks it for tiny ones: 8 to 11 decimals on a
/// map, which leaves room in 64 bits for points far off the board.
fn read_points(path: &Path, board: &Input<'_>) -> Result<Vec<[f64; 2]>> {
    let info = &board.0.info;
    let corner = info
        .geo
        .as_ref()
        .and_then(|geo| geo.transform())
        .map_or(0.0, |t| t[0].abs().max(t[3].abs()));
    let cells = info.extent.spans().map(|span| span.start.abs().max(span.end.abs()) as f64);
    let largest = 1e3 * corner.max(cells[0]).max(cells[1]).max(1e4);
    let decimals = (18.0 - largest.log10().ceil()).max(0.0) as i32;
    let size = format!("1e-{decimals}").parse().expect("that is a number");
    let options =
        ReadOptions { keeps_order: true, ..ReadOptions::new().kind(Kind::Points).cell(size)? };
    let InputCells::Points(list) = input::open(path, &options, true)?.0.cells else {
        return Err(Error::input(path.display(), "is a board, and --at takes points"));
    };
    // Through text, so that 0.3 is the float that is nearest to it.
    let coordinate = |cell: i64| format!("{cell}e-{decimals}").parse().expect("that is a number");
    Ok(list.points.iter().map(|point| point.map(coordinate)).collect())
}
