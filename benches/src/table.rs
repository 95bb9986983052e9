//! The ratio table, as Markdown.

/// What a row must reach.
#[derive(Clone, Copy)]
pub enum Target {
    /// The row is only reported.
    None,
    /// At least this many times the other's speed.
    Faster(f64),
    /// At most this many times the other's time.
    Within(f64),
}

/// Starts a table.
pub fn heading(title: &str) {
    println!("\n### {title}\n");
    println!("| Operation | ns | Against | ns | Ratio | Target |");
    println!("|---|--:|---|--:|--:|---|");
}

/// One comparison of nanoseconds per item.
pub fn row(operation: &str, ours: f64, against: &str, theirs: f64, target: Target) {
    let verdict = |met| if met { "met" } else { "**missed**" };
    let (speed, time) = (theirs / ours, ours / theirs);
    let (ratio, target) = match target {
        Target::None => (format!("{speed:.2}x"), String::new()),
        Target::Faster(goal) => (
            format!("{speed:.2}x"),
            format!("{goal}x, {}", verdict(speed >= goal)),
        ),
        Target::Within(goal) => (
            format!("{time:.2}x the time"),
            format!("within {goal}x, {}", verdict(time <= goal)),
        ),
    };
    println!("| {operation} | {ours:.2} | {against} | {theirs:.2} | {ratio} | {target} |");
}
