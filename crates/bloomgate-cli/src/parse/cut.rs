//! Finds where a growing buffer can be cut between two records.

use memchr::{memchr, memrchr, memrchr2};

use super::Dialect;

/// Remembers how far it has looked, so that a long record costs linear time however it arrives.
#[derive(Clone, Debug)]
pub struct Cutter {
    /// Set where a line end can hide inside quotes.
    quoting: Option<Dialect>,
    cr_ends_lines: bool,
    scanned: usize,
    in_quotes: bool,
}

impl Cutter {
    pub(super) fn new(dialect: Option<Dialect>, cr_ends_lines: bool) -> Self {
        Self {
            quoting: dialect.filter(|dialect| dialect.quotes),
            cr_ends_lines,
            scanned: 0,
            in_quotes: false,
        }
    }

    /// The length of the whole records at the front of `buffer`, which starts at a record.
    ///
    /// After `None`, pass the same bytes and more. After `Some(n)`, leave out the first `n`.
    pub fn cut(&mut self, buffer: &[u8]) -> Option<usize> {
        // A last CR may be half of a CRLF, and a last quote half of a doubled one.
        let undecided = matches!(buffer.last(), Some(b'\r' | b'"'));
        let decided = &buffer[..buffer.len() - usize::from(undecided)];
        let mut cut = None;
        while self.scanned < decided.len() {
            let from = self.scanned;
            let quote = self.quoting.and_then(|_| memchr(b'"', &decided[from..]));
            let to = quote.map_or(decided.len(), |len| from + len);
            if !self.in_quotes {
                cut = self
                    .last_line_end(&decided[from..to])
                    .map(|end| from + end + 1)
                    .or(cut);
            }
            self.scanned = match (quote, self.quoting) {
                (Some(_), Some(dialect)) => self.pass_quote(buffer, to, dialect),
                _ => to,
            };
        }
        self.scanned -= cut.unwrap_or(0);
        cut
    }

    fn last_line_end(&self, text: &[u8]) -> Option<usize> {
        match text {
            // All that lies between two quoted fields.
            [byte] if *byte > b'\r' => None,
            _ if self.cr_ends_lines => memrchr2(b'\n', b'\r', text),
            _ => memrchr(b'\n', text),
        }
    }

    /// Steps over the quote at `at` as [`Dialect::split`] would.
    fn pass_quote(&mut self, buffer: &[u8], at: usize, dialect: Dialect) -> usize {
        if !self.in_quotes {
            let before = buffer[..at].iter().rfind(|&&byte| !dialect.is_space(byte));
            self.in_quotes = before.is_none_or(|&byte| dialect.ends_field(byte));
        } else if buffer.get(at + 1) == Some(&b'"') {
            return at + 2;
        } else {
            self.in_quotes = false;
        }
        at + 1
    }
}
