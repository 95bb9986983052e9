//! Finds where a growing buffer can be cut between two records.

use memchr::{memchr, memrchr, memrchr2};

use super::Dialect;
use super::scan::each_match;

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
        let (from, unscanned) = (self.scanned, decided.get(self.scanned..)?);
        self.scanned = decided.len();
        let last_end = match self.quoting {
            Some(dialect) if self.in_quotes || memchr(b'"', unscanned).is_some() => {
                self.last_unquoted_line_end(buffer, from, dialect)
            }
            _ if self.cr_ends_lines => memrchr2(b'\n', b'\r', unscanned).map(|at| from + at),
            _ => memrchr(b'\n', unscanned).map(|at| from + at),
        };
        let cut = last_end? + 1;
        self.scanned -= cut;
        Some(cut)
    }

    /// Follows the quotes from `from` up to `self.scanned`, as [`Dialect::split`] would.
    fn last_unquoted_line_end(
        &mut self,
        buffer: &[u8],
        from: usize,
        dialect: Dialect,
    ) -> Option<usize> {
        let (mut in_quotes, mut resume, mut last_end) = (self.in_quotes, from, None);
        each_match(&buffer[from..self.scanned], *b"\"\r\n", |at| {
            let at = from + at;
            if buffer[at] != b'"' {
                last_end = if in_quotes { last_end } else { Some(at) };
            } else if !in_quotes {
                let before = buffer[..at].iter().rfind(|&&byte| !dialect.is_space(byte));
                in_quotes = before.is_none_or(|&byte| dialect.ends_field(byte));
            } else if at >= resume {
                // A doubled quote stays inside the field, and its second half is passed over.
                in_quotes = buffer.get(at + 1) == Some(&b'"');
                resume = at + 1 + usize::from(in_quotes);
            }
        });
        (self.in_quotes, self.scanned) = (in_quotes, self.scanned.max(resume));
        last_end
    }
}
