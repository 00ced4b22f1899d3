//! Lines and dots over two axes, with a legend below.

use std::ops::Range;

use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{
    ALERT_COLOR, Area, BLUE, DrawResult, FOREGROUND, GRID_COLOR, WIDTH, create_font, draw_svg, format_si,
};

const HEIGHT: u32 = 320;
const LEGEND_ROW_HEIGHT: u32 = 20;
/// Values beyond this are left out, so that no span overflows.
const MAX_MAGNITUDE: f64 = 1e100;
const PALETTE: [RGBColor; 10] = [
    BLUE,
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0x33, 0x22, 0x88),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0x99, 0x99, 0x33),
    RGBColor(0x88, 0x88, 0x88),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x88, 0x22, 0x55),
    ALERT_COLOR,
];

/// An axis. Its range follows from the points.
pub struct Axis {
    title: String,
    log: bool,
}

impl Axis {
    pub fn linear(title: &str) -> Self {
        Self { title: title.to_owned(), log: false }
    }

    pub fn log(title: &str) -> Self {
        Self { log: true, ..Self::linear(title) }
    }

    fn can_show(&self, value: f64) -> bool {
        if self.log {
            (MAX_MAGNITUDE.recip()..MAX_MAGNITUDE).contains(&value)
        } else {
            value.abs() < MAX_MAGNITUDE
        }
    }

    fn compute_range(&self, values: impl Iterator<Item = f64>) -> Range<f64> {
        let ends = values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or((1.0, 1.0));
        if self.log {
            // A whole decade always contains a tick.
            let margin = (high / low).powf(0.03).max((10.0 * low / high).sqrt());
            return low / margin..high * margin;
        }
        let min_margin = if high == 0.0 && low == 0.0 { 1.0 } else { 1e-4 * high.abs() };
        let margin = (0.05 * (high - low)).max(min_margin).max(MAX_MAGNITUDE.recip());
        low - margin..high + margin
    }

    /// A tick's text, with more digits where three would not distinguish the ticks.
    fn format_tick(&self, range: &Range<f64>, value: f64) -> String {
        if self.log || range.end - range.start > 0.1 * range.end.abs() {
            return format_si(value);
        }
        let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
        if (1e-2..1e6).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
    }
}

/// How a series is drawn. `ThickLine` and `Ring` are black, to stand out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Line,
    /// For a line that lies on another.
    Dashed,
    ThickLine,
    /// For a series with few points.
    Dot,
    /// For a series with many points.
    SmallDot,
    Ring,
}

/// Points with one entry in the legend.
pub struct Series {
    name: String,
    mark: Mark,
    color: RGBColor,
    points: Vec<(f64, f64)>,
}

impl Series {
    /// Series with the same `color_index` have the same color.
    pub fn new(name: impl Into<String>, mark: Mark, color_index: usize, points: Vec<(f64, f64)>) -> Self {
        let color = if matches!(mark, Mark::ThickLine | Mark::Ring) {
            FOREGROUND
        } else {
            PALETTE[color_index % PALETTE.len()]
        };
        Self { name: name.into(), mark, color, points }
    }

    fn draw(&self, area: &Area, pixels: Vec<(i32, i32)>) -> DrawResult {
        let circles = |radius: i32, style: ShapeStyle| {
            pixels.iter().try_for_each(|&center| area.draw(&Circle::new(center, radius, style)))
        };
        match self.mark {
            Mark::Line => area.draw(&PathElement::new(pixels, self.color.stroke_width(2))),
            Mark::ThickLine => area.draw(&PathElement::new(pixels, self.color.stroke_width(3))),
            Mark::Dashed => DashedLineSeries::new(pixels, 5, 6, self.color.stroke_width(2))
                .into_iter()
                .try_for_each(|dashes| area.draw(&dashes)),
            Mark::Dot => circles(4, self.color.filled()),
            Mark::SmallDot => circles(2, self.color.mix(0.45).filled()),
            Mark::Ring => circles(8, self.color.stroke_width(2)),
        }
    }
}

/// A chart. Points that an axis cannot show, such as zero on a logarithmic one, are left out.
pub struct Chart {
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

/// Several charts in one SVG image.
pub fn render_side_by_side(charts: &[Chart]) -> String {
    let entries = charts.iter().map(|chart| chart.series.len()).max().unwrap_or(0) as u32;
    draw_svg((WIDTH * charts.len() as u32, HEIGHT + LEGEND_ROW_HEIGHT * entries.div_ceil(2) + 10), |area| {
        charts
            .iter()
            .zip(area.split_evenly((1, charts.len())))
            .try_for_each(|(chart, area)| chart.draw(&area))
    })
}

impl Chart {
    pub fn render_svg(&self) -> String {
        render_side_by_side(std::slice::from_ref(self))
    }

    fn iter_visible_points(&self, series: &Series) -> impl Iterator<Item = (f64, f64)> {
        series.points.iter().copied().filter(|&(x, y)| self.x.can_show(x) && self.y.can_show(y))
    }

    fn compute_ranges(&self) -> (Range<f64>, Range<f64>) {
        let points = || self.series.iter().flat_map(|series| self.iter_visible_points(series));
        (self.x.compute_range(points().map(|(x, _)| x)), self.y.compute_range(points().map(|(_, y)| y)))
    }

    fn draw(&self, area: &Area) -> DrawResult {
        let (frame, legend) = area.split_vertically(HEIGHT);
        let (x, y) = self.compute_ranges();
        match (self.x.log, self.y.log) {
            (false, false) => self.draw_frame(&frame, x, y),
            (false, true) => self.draw_frame(&frame, x, y.log_scale()),
            (true, false) => self.draw_frame(&frame, x.log_scale(), y),
            (true, true) => self.draw_frame(&frame, x.log_scale(), y.log_scale()),
        }?;
        self.draw_legend(&legend)
    }

    fn draw_frame<X, Y>(&self, area: &Area, x: X, y: Y) -> DrawResult
    where
        X: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
        Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    {
        let (x_range, y_range) = self.compute_ranges();
        let mut builder = ChartBuilder::on(area);
        builder.margin(8).margin_right(22).x_label_area_size(44).y_label_area_size(70);
        let mut frame = builder.build_cartesian_2d(x, y)?;
        frame
            .configure_mesh()
            .x_labels(7)
            .y_labels(8)
            .x_label_formatter(&|&x| self.x.format_tick(&x_range, x))
            .y_label_formatter(&|&y| self.y.format_tick(&y_range, y))
            .x_desc(&self.x.title)
            .y_desc(&self.y.title)
            .label_style(create_font())
            .max_light_lines(0)
            .bold_line_style(GRID_COLOR)
            .axis_style(FOREGROUND)
            .draw()?;
        let (left, top) = area.get_base_pixel();
        self.series.iter().try_for_each(|series| {
            let pixels = self.iter_visible_points(series).map(|point| frame.backend_coord(&point));
            series.draw(area, pixels.map(|(x, y)| (x - left, y - top)).collect())
        })
    }

    fn draw_legend(&self, area: &Area) -> DrawResult {
        let rows = self.series.len().div_ceil(2);
        for (index, series) in self.series.iter().enumerate() {
            let (x, y) =
                (48 + 214 * (index / rows) as i32, 12 + LEGEND_ROW_HEIGHT as i32 * (index % rows) as i32);
            let line = matches!(series.mark, Mark::Line | Mark::Dashed | Mark::ThickLine);
            series.draw(area, if line { vec![(x - 14, y), (x + 14, y)] } else { vec![(x, y)] })?;
            area.draw_text(
                &series.name,
                &create_font().pos(Pos::new(HPos::Left, VPos::Center)),
                (x + 22, y),
            )?;
        }
        Ok(())
    }
}
