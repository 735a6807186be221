//! Keeps the user's text from acting on a terminal or reordering a page.

/// `text` with control characters and direction overrides written as escapes.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match u32::from(character) {
            _ if !is_active(character) => shown.push(character),
            code @ ..0x100 => shown += &format!("\\x{code:02x}"),
            code => shown += &format!("\\u{code:04x}"),
        }
    }
    shown
}

pub fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
