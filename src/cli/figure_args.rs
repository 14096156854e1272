//! The flags that ask for pictures, and say how they look.

use std::path::PathBuf;

use bitsweep::{Colormap, Heatmap, Reduce};

use super::parse::{self, word};

#[derive(Debug, clap::Args)]
pub struct FigureArgs {
    /// Draw a figure
    #[arg(long, value_name = "FILE.png", help_heading = "Heatmaps")]
    pub heatmap: Option<PathBuf>,
    /// Build a zoomable heatmap, to be opened as DIR/index.html
    #[arg(long, value_name = "DIR", help_heading = "Heatmaps")]
    pub tiles: Option<PathBuf>,
    /// The plot's longer side, at most
    #[arg(long, value_name = "PIXELS", help_heading = "Heatmaps")]
    pub heatmap_size: Option<u32>,
    /// What a pixel shows of its cells
    #[arg(long, value_name = "HOW", default_value_t, value_parser = word(Reduce::ALL, Reduce::name), help_heading = "Heatmaps")]
    pub reduce: Reduce,
    /// The colours
    #[arg(long, value_name = "NAME", default_value_t, value_parser = word(Colormap::ALL, Colormap::name), help_heading = "Heatmaps")]
    pub colormap: Colormap,
    /// The values at the two ends of the colours [default: fitted to the data]
    #[arg(long, value_name = "LO:HI", value_parser = parse::range, allow_hyphen_values = true, help_heading = "Heatmaps")]
    pub range: Option<(f64, f64)>,
    /// Draw the plot alone, without title, axes or legend
    #[arg(long, help_heading = "Heatmaps")]
    pub bare: bool,
}

impl FigureArgs {
    pub fn style(&self) -> bitsweep::Result<Heatmap> {
        let mut style = Heatmap::new().reduce(self.reduce).colormap(self.colormap).bare(self.bare);
        if let Some(pixels) = self.heatmap_size {
            style = style.size(pixels)?;
        }
        if let Some((low, high)) = self.range {
            style = style.range(low, high)?;
        }
        Ok(style)
    }
}
