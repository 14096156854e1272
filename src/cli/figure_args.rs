//! The flags that request heatmaps and set their style.

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::{FigureFormat, Heatmap};

#[derive(Debug, clap::Args)]
pub struct FigureArgs {
    /// Draw a figure, as PNG or SVG
    #[arg(long, value_name = "FILE.png|svg", help_heading = "Heatmaps")]
    pub heatmap: Option<PathBuf>,
    /// Build a zoomable heatmap, to be opened as DIR/index.html
    #[arg(long, value_name = "DIR", help_heading = "Heatmaps")]
    pub tiles: Option<PathBuf>,
    /// The plot's longer side, at most
    #[arg(long, value_name = "PIXELS", help_heading = "Heatmaps")]
    pub heatmap_size: Option<usize>,
    #[command(flatten)]
    pub style: Heatmap,
    /// Draw the plot alone, without title, axes or legend
    #[arg(long, help_heading = "Heatmaps")]
    pub bare: bool,
}

impl FigureArgs {
    pub fn style(&self) -> Result<Heatmap> {
        let size = self.heatmap_size;
        let style = Heatmap { size, bare: self.bare, format: self.format()?, ..self.style.clone() };
        style.check().map(|()| style)
    }

    /// Returns the format of the figure's extension, or PNG if it has none.
    fn format(&self) -> Result<FigureFormat> {
        let Some(path) = &self.heatmap else { return Ok(FigureFormat::Png) };
        let extension = path.extension().unwrap_or("png".as_ref());
        extension.to_string_lossy().parse().map_err(|_| {
            Error::options(format!(
                "{}: a figure is written as PNG or SVG; name it FILE.png or FILE.svg",
                path.display()
            ))
        })
    }
}
