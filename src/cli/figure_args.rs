//! The flags that request heatmaps and set their style.

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::heatmap::NamedColour;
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
    /// What the legend calls the classes of --breaks, from the lowest up
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Heatmaps")]
    pub class_names: Vec<String>,
    /// The colours of those classes, as CSS names or #rrggbb
    #[arg(long, value_name = "COLORS", value_delimiter = ',', help_heading = "Heatmaps")]
    pub class_colors: Vec<NamedColour>,
    /// Draw the plot alone, without title, axes or legend
    #[arg(long, help_heading = "Heatmaps")]
    pub bare: bool,
}

impl FigureArgs {
    pub fn style(&self, breaks: &[f64]) -> Result<Heatmap> {
        let style = Heatmap {
            size: self.heatmap_size,
            bare: self.bare,
            format: self.format()?,
            breaks: breaks.to_vec(),
            class_names: self.class_names.clone(),
            class_colors: self.class_colors.clone(),
            ..self.style.clone()
        };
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
