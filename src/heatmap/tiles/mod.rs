//! A Deep Zoom pyramid, and a page that shows it.

mod folder;

pub(crate) use self::folder::TileFolder;
use super::Heatmap;
use crate::error::{Error, Result};
use crate::output::{Sink, Subject};

pub(crate) fn tiles_sink(_: &Heatmap, folder: TileFolder, _: &Subject) -> Result<Box<dyn Sink>> {
    Err(Error::options(format_args!("{}: tiles cannot be made yet", folder.path().display())))
}
