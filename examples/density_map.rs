//! Writes the percentage of set cells around each cell of a file, as a TIFF and as a figure.
//! Both come from one pass, and the board is never whole in memory.
//!
//! ```sh
//! cargo run --release --example density_map -- mask.png
//! ```

use std::error::Error;

use bitsweep::{Colormap, Destination, Format, Heatmap, Input, Output, ReadOptions};
use bitsweep::{Shape, Sweep, Window};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("name an image or a map")?;
    let input = Input::open(path, &ReadOptions::new())?;
    let style = Heatmap::new().colormap(Colormap::Greens).title("Density");
    let outputs = [
        Output::grid(Destination::file("density.tif")?, Format::Tif),
        Output::heatmap(Destination::file("density.png")?).style(&style),
    ];
    let window = Window::new(20)?.shape(Shape::Disc).percent(true);
    Sweep::count(window).run(input, outputs)?;
    println!("Wrote density.tif and density.png.");
    Ok(())
}
