//! Lists of integers as text.

use super::interface::excerpt;

/// Reads `3 1 2` or `3, 1, 2`, with or without brackets.
pub fn parse_numbers(input: &str) -> Result<Vec<i64>, String> {
    let input = input.trim();
    let inside = input.strip_prefix('[').and_then(|s| s.strip_suffix(']'));
    let input = inside.unwrap_or(input);
    // Commas and spaces do not mix, or `1,000 2` would be read as three numbers.
    let words: Vec<&str> = if input.contains([',', ';']) {
        input.split([',', ';', '\n']).map(str::trim).collect()
    } else {
        input.split_whitespace().collect()
    };
    let mut numbers = Vec::new();
    for word in words.into_iter().filter(|word| !word.is_empty()) {
        match word.parse() {
            Ok(number) => numbers.push(number),
            Err(_) => return Err(format!("{} is not a 64-bit integer", excerpt(word))),
        }
    }
    if numbers.is_empty() {
        return Err("expected integers, such as `3 1 1`".to_owned());
    }
    Ok(numbers)
}

/// The numbers, with a space between each and the next.
pub fn format_numbers(numbers: &[i64]) -> String {
    let words: Vec<String> = numbers.iter().map(i64::to_string).collect();
    words.join(" ")
}
