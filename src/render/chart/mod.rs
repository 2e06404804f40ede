//! Charts, drawn by plotters as SVG and PNG.

mod architectures;
mod bars;
mod canvas;
mod comparison;
mod curves;
mod heat;
mod history;
mod lines;
mod panels;
mod pick;
#[cfg(feature = "web")]
pub(crate) mod standing;
mod sweeps;

use anyhow::Result;
use plotters::prelude::{BitMapBackend, DrawingBackend, IntoDrawingArea, SVGBackend};

pub(crate) use comparison::for_comparison;
pub(crate) use history::for_trend;
pub(crate) use pick::{Wanted, for_report};

use crate::parallel;
use canvas::{Canvas, Drawn, WIDTH};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum ChartKind {
    /// Ranked bars for each metric
    Bars,
    /// Against vector width
    Width,
    /// Against clock, for cards that ran at several
    Clock,
    /// Against the size of a transfer or a buffer
    Size,
    /// Heat maps of peer-to-peer matrices
    Matrix,
    /// Across architectures and years
    Architectures,
    /// Against time: a trend, or a sustained load
    Time,
    /// No chart
    None,
}

enum Body {
    Bars(bars::Bars),
    Panels(panels::Panels),
    Heat(heat::Heat),
    Lines(lines::Lines),
}

pub(crate) struct Chart {
    pub kind: ChartKind,
    /// The file's name, without its extension.
    pub name: String,
    pub title: String,
    pub subtitle: String,
    /// The benchmark that it is drawn from, or the first of them.
    pub benchmark: String,
    body: Body,
}

impl Chart {
    fn size(&self) -> (u32, u32) {
        let body = match &self.body {
            Body::Bars(bars) => bars.height(),
            Body::Panels(panels) => panels.height(),
            Body::Heat(heat) => heat.height(),
            Body::Lines(_) => lines::HEIGHT,
        };
        (WIDTH as u32, (canvas::HEADER + canvas::subtitle_overflow(&self.subtitle) + body) as u32)
    }

    fn draw(&self, backend: impl DrawingBackend<ErrorType: 'static>) -> Drawn {
        let canvas = Canvas::new(backend.into_drawing_area(), &self.title, &self.subtitle)?;
        match &self.body {
            Body::Bars(bars) => bars.draw(&canvas),
            Body::Panels(panels) => panels.draw(&canvas),
            Body::Heat(heat) => heat.draw(&canvas),
            Body::Lines(lines) => lines.draw(&canvas),
        }?;
        canvas.finish()
    }

    /// What a chart of bars shows, for a screen that is too narrow for the picture.
    #[cfg(feature = "web")]
    pub fn bars(&self) -> Option<&bars::Bars> {
        if let Body::Bars(bars) = &self.body { Some(bars) } else { None }
    }

    pub fn svg(&self) -> Result<String> {
        let mut svg = String::new();
        self.draw(SVGBackend::with_string(&mut svg, self.size()))?;
        Ok(svg)
    }

    fn png(&self) -> Result<Vec<u8>> {
        let (width, height) = self.size();
        let mut pixels = vec![0; 3 * width as usize * height as usize];
        self.draw(BitMapBackend::with_buffer(&mut pixels, (width, height)))?;
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_adaptive_filter(png::AdaptiveFilterType::Adaptive);
        encoder.write_header()?.write_image_data(&pixels)?;
        Ok(png)
    }
}

/// Gives the charts the user's title. Several are still told apart by their own.
pub(crate) fn entitle(charts: &mut [Chart], title: &str) {
    let is_alone = charts.len() == 1;
    for chart in charts {
        let own = std::mem::take(&mut chart.title);
        if is_alone {
            (chart.title, chart.subtitle) = (title.to_owned(), format!("{own}. {}", chart.subtitle));
        } else {
            chart.title = format!("{title}: {own}");
        }
    }
}

/// Parts the charts that would else be written to one file.
fn with_distinct_names(mut charts: Vec<Chart>) -> Vec<Chart> {
    let mut taken = std::collections::BTreeSet::new();
    for chart in &mut charts {
        while !taken.insert(chart.name.clone()) {
            chart.name += "-2";
        }
    }
    charts
}

/// A file's name, from these parts.
fn slug(parts: &[&str]) -> String {
    let words: Vec<&str> = parts
        .iter()
        .flat_map(|part| part.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .filter(|word| !word.is_empty())
        .collect();
    let name = if words.is_empty() { "chart".to_owned() } else { words.join("-").to_lowercase() };
    name[..name.floor_char_boundary(120)].to_owned()
}

/// The name and content of each chart's SVG and PNG file.
pub(crate) fn files(charts: &[Chart]) -> Result<Vec<(String, Vec<u8>)>> {
    let both = |chart: &Chart| {
        Ok([(format!("{}.svg", chart.name), chart.svg()?.into_bytes()), (format!("{}.png", chart.name), chart.png()?)])
    };
    Ok(parallel::map(charts, both).into_iter().collect::<Result<Vec<_>>>()?.into_flattened())
}
