//! A chart as a page takes it.

use anyhow::Result;
use serde::Serialize;

use crate::record::printable;
use crate::render::Mask;
use crate::render::chart::Chart;

#[derive(Serialize)]
pub(crate) struct Picture {
    /// For its file.
    name: String,
    pub title: String,
    subtitle: String,
    pub svg: String,
    /// A phone shows these as text, since the picture would be too small to read.
    bars: serde_json::Value,
}

impl Picture {
    pub fn new(chart: &Chart, mask: &Mask) -> Result<Self> {
        let [title, subtitle] = [&chart.title, &chart.subtitle].map(|text| printable(&mask.text(text)));
        let bars = serde_json::to_value(chart.bars().filter(|own| !own.is_ratio))?;
        Ok(Self { name: mask.text(&chart.name), title, subtitle, svg: chart.svg(mask)?, bars })
    }
}
