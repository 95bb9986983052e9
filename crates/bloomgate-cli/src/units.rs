//! Numbers as people type and read them: `10M`, `1%`, `1GiB`, `10m`.
//!
//! The parsers suit clap's `value_parser`.

use std::time::Duration;

use bytesize::ByteSize;

/// Parses `10M`, `1.5k`, `1e9`, `10_000` or `1,000,000`.
pub fn count(text: &str) -> Result<u64, String> {
    let wrong = || "expected a whole number, such as 5000, 10M or 1e9".to_owned();
    let digits = without_grouping(text.trim()).ok_or_else(wrong)?;
    if let Ok(exact) = digits.parse() {
        return Ok(exact);
    }
    let (number, suffix) = digits.split_at(digits.trim_end_matches(char::is_alphabetic).len());
    let exponent = match suffix.to_ascii_lowercase().as_str() {
        "" => "",
        "k" => "e3",
        "m" => "e6",
        "g" | "b" => "e9",
        "t" => "e12",
        _ => return Err(wrong()),
    };
    match format!("{}{exponent}", number.trim_end()).parse::<f64>() {
        Ok(value) if value.fract() == 0.0 && (0.0..u64::MAX as f64).contains(&value) => {
            Ok(value as u64)
        }
        _ => Err(wrong()),
    }
}

/// A comma counts only before three digits: `1,5M` may mean one and a half million.
fn without_grouping(text: &str) -> Option<String> {
    let is_group = |group: &str| group.bytes().take_while(u8::is_ascii_digit).count() == 3;
    let grouped = text.split(',').skip(1).all(is_group);
    grouped.then(|| text.replace([',', '_'], ""))
}

/// Parses a share from 0 to 1: `20%` or `0.2`.
pub fn share(text: &str) -> Result<f64, String> {
    let text = text.trim();
    let (number, whole) = match text.strip_suffix('%') {
        Some(percent) => (percent.trim_end(), 100.0),
        None => (text, 1.0),
    };
    match number.parse::<f64>() {
        Ok(value) if (0.0..=whole).contains(&value) => Ok(value / whole),
        _ => Err("expected a percentage or a fraction of 1, such as 1% or 0.01".to_owned()),
    }
}

/// Parses a false-positive rate: a [`share`] that is neither none nor all.
pub fn rate(text: &str) -> Result<f64, String> {
    let rate = share(text)?;
    if rate == 0.0 || rate == 1.0 {
        return Err("a rate lies between 0 and 100%, such as 1% or 0.01".to_owned());
    }
    Ok(rate)
}

/// Parses a size in bytes: `1GiB`, `500MB`.
pub fn size(text: &str) -> Result<u64, String> {
    match text.trim().parse::<ByteSize>() {
        Ok(size) => Ok(size.as_u64()),
        Err(_) => Err("expected a size, such as 512MiB or 2GB".to_owned()),
    }
}

/// Parses a duration: `500ms`, `10m`, `1h30m`, `7d`.
pub fn duration(text: &str) -> Result<Duration, String> {
    // The parser would take it for months, where the writer may mean minutes or millions.
    if text.trim_end().ends_with('M') {
        return Err("write minutes as 10m".to_owned());
    }
    humantime::parse_duration(text.trim())
        .map_err(|_| "expected a duration, such as 30s, 10m or 1h30m".to_owned())
}

/// Shows `1234567` as `1,234,567`.
pub fn show_count(count: u64) -> String {
    let mut text = count.to_string();
    for at in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// Shows a share with three significant digits: `20.8%`, or `1e-7` where zeros would need counting.
pub fn show_share(share: f64) -> String {
    let rounded = |value: f64| format!("{value:.2e}").parse().unwrap_or(value);
    match share > 0.0 && share < 1e-6 {
        true => format!("{:e}", rounded(share)),
        false => format!("{}%", rounded(share * 100.0)),
    }
}

/// Shows a size in decimal units: `1.80 kB`, `2.40 GB`.
pub fn show_size(bytes: u64) -> String {
    format!("{:.2}", ByteSize(bytes).display().si())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts() {
        for text in ["1.1M", "1.1m", "1100k", "1,100,000", "1_100_000", "1.1e6"] {
            assert_eq!(count(text), Ok(1_100_000), "{text}");
        }
        assert_eq!(count("18446744073709551615"), Ok(u64::MAX));
        for text in ["", "-1", "1.5", "1,5M", "10Mi", "NaN", "inf", "1e30", "M"] {
            assert!(count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn rates() {
        for text in ["1%", "1 %", "0.01", "1e-2"] {
            assert_eq!(rate(text), Ok(0.01), "{text}");
        }
        for text in ["0", "1", "5", "-1", "NaN", "100%", "0,1%", ""] {
            assert!(rate(text).is_err(), "{text}");
        }
        assert_eq!(share("100%"), Ok(1.0));
    }

    #[test]
    fn sizes_and_durations() {
        assert_eq!(size("1GiB"), Ok(1 << 30));
        assert_eq!(size("2 mb"), Ok(2_000_000));
        assert_eq!(duration("10m"), Ok(Duration::from_secs(600)));
        assert!(duration("10M").is_err());
        assert!(duration("10").is_err());
    }

    #[test]
    fn shown() {
        let counts = [0, 999, 1000, 123_456, 1_234_567].map(show_count);
        assert_eq!(counts, ["0", "999", "1,000", "123,456", "1,234,567"]);
        assert_eq!(show_share(0.208), "20.8%");
        assert_eq!(show_share(1e-6), "0.0001%");
        assert_eq!(show_share(1e-7), "1e-7");
        assert_eq!(show_size(2_396_264_595), "2.40 GB");
    }
}
