//! Problems solved against time, one panel for each suite, from the rows that `--tsv` saves.
//!
//! A peer is often tried on fewer rows than saltus, so each line's label says on how many.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::{Fallible, Fields, TIMER_FLOOR_SECONDS, records};

const PANEL: (u32, u32) = (520, 380);
const COLUMNS: usize = 2;
const FONT: &str = "sans-serif";
/// Okabe and Ito's blue, vermilion and green, which stay apart for colour-blind readers.
const COLOURS: [RGBColor; 3] = [RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(0, 158, 115)];

struct Line {
    name: String,
    tried: usize,
    /// Of the rows that it solved, in rising order.
    seconds: Vec<f64>,
}

impl Line {
    /// `tried` has, for each row that was tried, its time or else any other text.
    fn new<'a>(name: String, tried: impl Iterator<Item = &'a str>) -> Line {
        let tried: Vec<&str> = tried.collect();
        let solved = tried.iter().filter_map(|text| text.parse::<f64>().ok());
        let mut seconds: Vec<f64> = solved.map(|seconds| seconds.max(TIMER_FLOOR_SECONDS)).collect();
        seconds.sort_by(f64::total_cmp);
        Line { name, tried: tried.len(), seconds }
    }

    fn stairs(&self, (start, end): (f64, f64)) -> Vec<(f64, usize)> {
        let steps = self.seconds.iter().enumerate().flat_map(|(before, at)| [(*at, before), (*at, before + 1)]);
        [(start, 0)].into_iter().chain(steps).chain([(end, self.seconds.len())]).collect()
    }
}

fn lines(rows: &[&Fields]) -> [Line; 3] {
    let cell = |row: &Fields, column: &str| row.get(column).map(String::as_str).is_some_and(|text| !text.is_empty());
    let with = |columns: &'static [&str]| rows.iter().filter(move |row| columns.iter().any(|column| cell(row, column)));
    let family = |peer: &String| if peer.starts_with("sal-") { "SAL".to_owned() } else { peer.clone() };
    let peers: BTreeSet<String> = with(&["peer"]).map(|row| family(&row["peer"])).collect();
    let peers = if peers.is_empty() { "peers".into() } else { Vec::from_iter(peers).join(", ") };
    let ours = rows.iter().map(|row| if row["status"] == "Pass" { row["seconds"].as_str() } else { "" });
    [
        Line::new("saltus".into(), ours),
        Line::new(format!("{peers} (recorded)"), with(&["peer", "peer_s"]).map(|row| row["peer_s"].as_str())),
        Line::new("Spacer".into(), with(&["spacer_s"]).map(|row| row["spacer_s"].as_str())),
    ]
}

/// Of two rows with one suite and one command, the later counts.
pub fn plot(tables: &[String]) -> Fallible<String> {
    let mut suites = IndexMap::<String, IndexMap<String, Fields>>::new();
    for row in tables.iter().flat_map(|table| records(table)) {
        if let Some(column) =
            ["suite", "command", "status", "seconds", "peer_s"].iter().find(|c| !row.contains_key(**c))
        {
            return Err(format!("a row has no `{column}`: give files that `--tsv` wrote").into());
        }
        suites.entry(row["suite"].clone()).or_default().insert(row["command"].clone(), row);
    }
    if suites.is_empty() {
        return Err("there is no row to plot".into());
    }
    let panels: Vec<_> = suites.iter().map(|(name, rows)| (name, lines(&Vec::from_iter(rows.values())))).collect();
    let longest = panels.iter().flat_map(|(_, lines)| lines).flat_map(|line| &line.seconds).fold(1.0, |a, b| b.max(a));
    let (columns, mut svg) = (COLUMNS.min(panels.len()), String::new());
    let rows = panels.len().div_ceil(columns);
    {
        let size = (PANEL.0 * u32::try_from(columns)?, PANEL.1 * u32::try_from(rows)?);
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        for ((name, lines), area) in panels.iter().zip(page.split_evenly((rows, columns))) {
            draw(&area, name, lines, (TIMER_FLOOR_SECONDS / 2.0, 1.5 * longest))?;
        }
        page.present()?;
    }
    Ok(svg)
}

fn draw(area: &DrawingArea<SVGBackend, Shift>, suite: &str, lines: &[Line; 3], times: (f64, f64)) -> Fallible<()> {
    let total = lines[0].tried;
    let (plot, legend) = area.split_vertically(PANEL.1 - 62);
    let mut chart = ChartBuilder::on(&plot)
        .caption(format!("{suite}: {total} problems"), (FONT, 20))
        .margin(12)
        .x_label_area_size(38)
        .y_label_area_size(52)
        .build_cartesian_2d((times.0..times.1).log_scale(), 0..total + total.div_ceil(20))?;
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .bold_line_style(RGBColor(225, 225, 225))
        .label_style((FONT, 15))
        .y_labels(7)
        .x_label_formatter(&|seconds| format!("{}", *seconds as f32))
        .x_desc("seconds for one problem")
        .y_desc("solved")
        .draw()?;
    for (place, (line, colour)) in (0..).zip(lines.iter().zip(COLOURS).filter(|(line, _)| line.tried > 0)) {
        let (style, height) = (colour.stroke_width(2), 17 * place);
        chart.draw_series(LineSeries::new(line.stairs(times), style))?;
        legend.draw(&PathElement::new([(64, height + 5), (88, height + 5)], style))?;
        let label = format!("{}: {} of the {} tried", line.name, line.seconds.len(), line.tried);
        legend.draw(&Text::new(label, (96, height), (FONT, 15)))?;
    }
    Ok(())
}
