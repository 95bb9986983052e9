//! Line plots of nanoseconds per key, with both axes logarithmic.

use std::path::Path;

use bloomgate_benches::Times;
use plotters::prelude::*;

/// Told apart with any colour vision.
const COLOURS: [RGBColor; 3] = [
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
];

pub struct Plot {
    pub file: &'static str,
    pub title: &'static str,
    pub axis: &'static str,
    pub tick: fn(f64) -> String,
}

impl Plot {
    /// Draws the named contenders into the folder `PLOTS`, if that is set.
    pub fn write(&self, lines: &[&str; 3], points: &[(f64, Times)]) {
        let Some(folder) = std::env::var_os("PLOTS") else {
            return;
        };
        let line = |name| Vec::from_iter(points.iter().map(|(x, times)| (*x, times[name])));
        let all = lines.map(line).concat();
        let least = |of: fn(&(f64, f64)) -> f64| all.iter().map(of).fold(f64::MAX, f64::min);
        let across = least(|at| at.0) / 1.2..-least(|at| -at.0) * 1.2;
        let up = least(|at| at.1) / 1.4..-least(|at| -at.1) * 5.0;
        let marks = [0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0];
        let marks = Vec::from_iter(marks.into_iter().filter(|mark| up.contains(mark)));

        let path = Path::new(&folder).join(self.file);
        let area = SVGBackend::new(&path, (640, 360)).into_drawing_area();
        area.fill(&WHITE).unwrap();
        let mut chart = ChartBuilder::on(&area)
            .caption(self.title, ("sans-serif", 20))
            .margin(14)
            .x_label_area_size(44)
            .y_label_area_size(52)
            .build_cartesian_2d(across.log_scale(), up.log_scale().with_key_points(marks))
            .unwrap();
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .bold_line_style(BLACK.mix(0.12))
            .label_style(("sans-serif", 15))
            .x_label_formatter(&|&x| (self.tick)(x))
            .y_label_formatter(&|y| y.to_string())
            .x_desc(self.axis)
            .y_desc("ns per key")
            .draw()
            .unwrap();
        for (&name, colour) in lines.iter().zip(COLOURS) {
            let style = colour.filled().stroke_width(2);
            chart
                .draw_series(LineSeries::new(line(name), style).point_size(3))
                .unwrap()
                .label(name)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
        }
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::UpperLeft)
            .background_style(WHITE.mix(0.85))
            .label_font(("sans-serif", 15))
            .draw()
            .unwrap();
        area.present().unwrap();
    }
}
