//! The results as one HTML page, with its plots inline.

use std::time::Duration;

use anyhow::Result;
use html_escape::encode_text;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;

use super::measure::{Measured, Tally};
use super::summary::{HEADINGS, Summary};

/// The guarded way comes last and takes the last colour. Okabe and Ito's, for colour blindness.
const COLOURS: [RGBColor; 3] = [
    RGBColor(213, 94, 0),
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
];
const STYLE: &str = "\
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; width: 100% }
th, td { padding: .3rem .6rem; text-align: right; border-bottom: 1px solid #ccc; white-space: nowrap }
th:first-child, td:first-child { text-align: left }
div { overflow-x: auto }
svg { width: 100%; height: auto }
span { margin-right: 1.5rem }";

/// One line of points for each way.
type Lines = Vec<Vec<(f64, f64)>>;
type Label<'a> = &'a dyn Fn(&f64) -> String;

pub fn render(summary: &Summary) -> Result<String> {
    let headings = cells("th", HEADINGS);
    let rows: String = (summary.table().iter())
        .map(|row| cells("td", row))
        .collect();
    let findings: String = (summary.findings().iter())
        .map(|line| format!("<p>{}</p>\n", encode_text(line)))
        .collect();
    let setting = summary.setting();
    let setting = encode_text(&setting);
    let legend = legend(summary);
    let plots: String = (plots(summary)?.iter())
        .map(|(title, svg)| format!("<h2>{title}</h2>\n<p>{legend}</p>\n{svg}\n"))
        .collect();
    Ok(format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>bloomgate simulate</title>\n<style>\n{STYLE}\n</style>\n\
         <h1>bloomgate simulate</h1>\n<p>{setting}</p>\n\
         <div><table>\n{headings}{rows}</table></div>\n{findings}{plots}</html>\n"
    ))
}

fn cells(tag: &str, row: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let cells: String = (row.into_iter())
        .map(|cell| format!("<{tag}>{}</{tag}>", encode_text(&cell)))
        .collect();
    format!("<tr>{cells}</tr>\n")
}

fn colours(ways: usize) -> &'static [RGBColor] {
    &COLOURS[COLOURS.len().saturating_sub(ways)..]
}

fn legend(summary: &Summary) -> String {
    let entry = |(way, RGBColor(r, g, b)): (&Measured, &RGBColor)| {
        format!(
            "<span style=\"color: rgb({r} {g} {b})\">━ {}</span>",
            way.name
        )
    };
    let colours = colours(summary.ways().count());
    summary.ways().zip(colours).map(entry).collect()
}

fn plots(summary: &Summary) -> Result<[(&'static str, String); 3]> {
    let nanos = |tally: &Tally, quantile| tally.latency(quantile).as_nanos().max(1) as f64;
    let reads = over_the_run(summary, |tally| 100.0 * tally.share(tally.database_reads));
    let p99 = over_the_run(summary, |tally| nanos(tally, 0.99));
    // The axis counts nines: 1 is p90, 2 is p99.
    let quantile = |nines: f64| 1.0 - 0.1_f64.powf(nines);
    let spectrum = |way: &Measured| {
        let nines = (0..=200).map(|step| f64::from(step) / 50.0);
        (nines.map(|x| (x, nanos(&way.total, quantile(x))))).collect()
    };
    let spectra = summary.ways().map(spectrum).collect();

    let percent = |value: &f64| format!("{value:.0}%");
    let time = |nanos: &f64| format!("{:?}", Duration::from_nanos(nanos.round() as u64));
    let percentile = |nines: &f64| format!("p{}", (quantile(*nines) * 1e4).round() / 100.0);
    let run = || ("share of the run", 100.0, &percent as Label);
    let nines = ("percentile", 4.0, &percentile as Label);
    Ok([
        (
            "Requests that reach the database",
            plot(&reads, run(), 0.0..105.0, &percent)?,
        ),
        (
            "Latency by percentile",
            plot(&spectra, nines, decades(&spectra), &time)?,
        ),
        (
            "p99 latency through the run",
            plot(&p99, run(), decades(&p99), &time)?,
        ),
    ])
}

fn over_the_run(summary: &Summary, value: impl Fn(&Tally) -> f64) -> Lines {
    let line = |way: &Measured| {
        let width = 100.0 / way.slices.len() as f64;
        (way.slices.iter().enumerate())
            .filter(|(_, tally)| tally.requests() > 0)
            .map(|(slice, tally)| ((slice as f64 + 0.5) * width, value(tally)))
            .collect()
    };
    summary.ways().map(line).collect()
}

/// A logarithmic axis over the powers of ten that enclose every point.
fn decades(lines: &Lines) -> LogCoord<f64> {
    let powers = lines.iter().flatten().map(|(_, y)| y.log10().floor());
    let low = powers.clone().reduce(f64::min).unwrap_or(0.0);
    let high = powers.fold(low, f64::max) + 1.0;
    (10_f64.powf(low)..10_f64.powf(high)).log_scale().into()
}

fn plot<Y>(
    lines: &Lines,
    (x_name, x_end, x_label): (&str, f64, Label),
    y_axis: Y,
    y_label: Label,
) -> Result<String>
where
    Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
{
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (900, 320)).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin(12)
            .margin_right(30)
            .x_label_area_size(45)
            .y_label_area_size(60)
            .build_cartesian_2d(0.0..x_end, y_axis)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .label_style(("sans-serif", 17))
            .x_labels(6)
            .x_desc(x_name)
            .x_label_formatter(x_label)
            .y_labels(8)
            .y_label_formatter(y_label)
            .draw()?;
        for (line, colour) in lines.iter().zip(colours(lines.len())) {
            chart.draw_series(LineSeries::new(line.clone(), colour.stroke_width(2)))?;
        }
        area.present()?;
    }
    Ok(svg)
}
