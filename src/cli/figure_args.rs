//! The flags that ask for pictures, and say how they look.

use std::path::PathBuf;

use bitsweep::{ColorScale, Colormap, FigureFormat, Heatmap, Reduce};

use super::Failure;
use super::parse::{self, word};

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
    pub heatmap_size: Option<u32>,
    #[command(flatten)]
    look: LookArgs,
    /// Draw the plot alone, without title, axes or legend
    #[arg(long, help_heading = "Heatmaps")]
    pub bare: bool,
}

/// What figures, tiles and `view` share.
#[derive(Debug, clap::Args)]
pub struct LookArgs {
    /// What a pixel shows of its cells
    #[arg(long, value_name = "HOW", default_value_t, value_parser = word(Reduce::ALL, Reduce::name), help_heading = "Heatmaps")]
    pub reduce: Reduce,
    /// The colours
    #[arg(long, value_name = "NAME", default_value_t, value_parser = word(Colormap::ALL, Colormap::name), help_heading = "Heatmaps")]
    pub colormap: Colormap,
    /// The values at the two ends of the colours [default: fitted to the data]
    #[arg(long, value_name = "LO:HI", value_parser = parse::range, allow_hyphen_values = true, help_heading = "Heatmaps")]
    pub range: Option<(f64, f64)>,
    /// How values are spread over the colours
    #[arg(long, default_value_t, value_parser = word(ColorScale::ALL, ColorScale::name), help_heading = "Heatmaps")]
    pub scale: ColorScale,
    /// The title [default: what was counted]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Heatmaps")]
    pub title: Option<String>,
    /// What the legend calls the values
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Heatmaps")]
    pub label: Option<String>,
}

impl FigureArgs {
    pub fn style(&self) -> Result<Heatmap, Failure> {
        let style = self.look.style()?.bare(self.bare).format(self.format()?);
        Ok(match self.heatmap_size {
            Some(pixels) => style.size(pixels)?,
            None => style,
        })
    }

    /// What the figure's extension names; PNG if it has none.
    fn format(&self) -> Result<FigureFormat, Failure> {
        let Some(path) = &self.heatmap else { return Ok(FigureFormat::Png) };
        let extension = path.extension().unwrap_or("png".as_ref());
        extension.to_string_lossy().parse().map_err(|_| {
            Failure::usage(format!(
                "{}: a figure is written as PNG or SVG; name it FILE.png or FILE.svg",
                path.display()
            ))
        })
    }
}

impl LookArgs {
    pub fn style(&self) -> bitsweep::Result<Heatmap> {
        let mut style =
            Heatmap::new().reduce(self.reduce).colormap(self.colormap).scale(self.scale)?;
        if let Some((low, high)) = self.range {
            style = style.range(low, high)?;
        }
        if let Some(title) = &self.title {
            style = style.title(title);
        }
        if let Some(label) = &self.label {
            style = style.label(label);
        }
        Ok(style)
    }
}
