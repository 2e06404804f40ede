//! A chart as a page takes it.

use anyhow::Result;
use serde::Serialize;

use crate::record::printable;
use crate::render::Mask;
use crate::render::chart::Chart;

#[derive(Serialize)]
pub(crate) struct Picture {
    /// For its file, if it can be saved. No mask finds a folder in such a name, so a page that is sent has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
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
        Ok(Self { name: None, title, subtitle, svg: chart.svg(mask)?, bars })
    }

    #[cfg(feature = "web")]
    pub fn savable(chart: &Chart, mask: &Mask) -> Result<Self> {
        Ok(Self { name: Some(chart.name.clone()), ..Self::new(chart, mask)? })
    }
}
