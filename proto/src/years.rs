//! Years as people type them.

/// Parses `1974` or `1960-1999` into the first and the last year.
pub fn parse_years(text: &str) -> Result<(i32, i32), String> {
    let year = |part: &str| part.trim().parse().ok().filter(|year| (1000..=9999).contains(year));
    let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
    match (year(first), year(last)) {
        (Some(first), Some(last)) if first <= last => Ok((first, last)),
        (Some(_), Some(_)) => Err(format!("the range \"{text}\" ends before it starts")),
        _ => Err(format!("expected a year such as 1974 or a range such as 1960-1999, not \"{text}\"")),
    }
}
