//! Lines of at most 80 columns, in colour or not. Everything written here is escaped first.

use anstyle::{AnsiColor, Style};
use textwrap::core::{Word, display_width};
use textwrap::{Options, WordSeparator, WordSplitter};

use crate::escape::printable;

pub const WIDTH: usize = 80;
/// Code up to this wide is kept on one line.
const UNBROKEN_CODE: usize = 44;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::BrightRed.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const BLUE: Style = AnsiColor::BrightBlue.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

pub struct Page {
    text: String,
    colour: bool,
}

impl Page {
    pub fn new(colour: bool) -> Self {
        Self { text: String::new(), colour }
    }

    /// An empty page in the same colours.
    pub fn blank(&self) -> Self {
        Self::new(self.colour)
    }

    pub fn height(&self) -> usize {
        self.text.lines().count()
    }

    pub fn append(&mut self, other: Self) {
        self.text += &other.text;
    }

    /// With a blank line between, if both have any text.
    pub fn append_apart(&mut self, other: Self) {
        if !self.text.is_empty() && !other.text.is_empty() {
            self.gap();
        }
        self.append(other);
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn line(&mut self, pieces: &[(Style, &str)]) {
        for (style, text) in pieces {
            let style = if self.colour && !text.trim().is_empty() { *style } else { PLAIN };
            self.text += &format!("{style}{}{style:#}", printable(text));
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    pub fn gap(&mut self) {
        self.text.push('\n');
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.line(&[(BOLD.underline(), text)]);
    }

    /// Wraps `prose` in the space to the right of `label`.
    pub fn paragraph(&mut self, label: (Style, &str), style: Style, prose: &str) {
        let lines = wrap(prose, WIDTH.saturating_sub(display_width(label.1)));
        self.beside(label, style, &lines);
    }

    pub fn beside(&mut self, label: (Style, &str), style: Style, lines: &[String]) {
        let indent = " ".repeat(display_width(label.1));
        for (index, line) in lines.iter().enumerate() {
            self.line(&[if index == 0 { label } else { (PLAIN, &indent) }, (style, line)]);
        }
    }
}

/// Never splits a path, so that it can still be clicked or searched for.
pub fn wrap(prose: &str, width: usize) -> Vec<String> {
    let options = Options::new(width)
        .break_words(false)
        .word_splitter(WordSplitter::NoHyphenation)
        .word_separator(WordSeparator::Custom(words));
    textwrap::wrap(&printable(prose), options).into_iter().map(String::from).collect()
}

fn words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let mut rest = line;
    Box::new(std::iter::from_fn(move || {
        let code = rest.strip_prefix('`').and_then(|code| code.find('`'));
        let unbroken =
            code.filter(|length| *length <= UNBROKEN_CODE).map_or(0, |length| length + 1);
        let end = rest[unbroken..].find(' ').map_or(rest.len(), |space| unbroken + space + 1);
        let (word, after) = rest.split_at(end);
        rest = after;
        (!word.is_empty()).then(|| Word::from(word))
    }))
}

/// The longest start of `text` that fits, with `...` for the rest.
pub fn clip_end(text: &str, width: usize) -> String {
    clip(text.chars(), width).map_or_else(|| text.into(), |kept| kept + "...")
}

/// The longest end of `text` that fits, with `...` for the rest.
pub fn clip_start(text: &str, width: usize) -> String {
    let kept = clip(text.chars().rev(), width);
    kept.map_or_else(|| text.into(), |kept| "...".chars().chain(kept.chars().rev()).collect())
}

/// `None` if all of it fits.
fn clip(characters: impl Iterator<Item = char>, width: usize) -> Option<String> {
    let (mut kept, mut used) = (String::new(), 0);
    for character in characters {
        used += display_width(character.encode_utf8(&mut [0; 4]));
        if used + "...".len() <= width {
            kept.push(character);
        } else if used > width {
            return Some(kept);
        }
    }
    None
}
