//! Settles the layout of a text input, and cuts it into chunks.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::Purpose;
use super::chunk::{Buffer, Chunk, Origin, RETURNED_BYTES};
use super::readers::Reader;
use super::source::{self, Stream};
use crate::parse::{self, Charset, Fault, Format, Head, Hints, Parser, RECORD_LIMIT, count_lines};

pub fn read(reader: &Reader, path: &Path, head: Vec<u8>, rest: Stream) -> Result<()> {
    let input = &reader.input;
    let hints = input.hints(path, reader.rules.key_type);
    let is_list = hints.columns.is_empty() && matches!(hints.format, None | Some(Format::Lines));
    let (stream, charset) = match input.exact && is_list && input.encoding.is_none() {
        true => (
            Box::new(Cursor::new(head).chain(rest)) as Stream,
            Charset::Raw,
        ),
        false => match source::decode(head, rest, input.encoding)? {
            (stream, Charset::Utf8) if input.exact => (stream, Charset::Raw),
            decoded => decoded,
        },
    };
    let mut stream = BufReader::new(stream);
    for _ in 0..input.skip {
        if !skip_line(&mut stream, !(input.exact && is_list))? {
            break;
        }
    }
    let text = Text {
        reader,
        stream: Box::new(stream),
        buffer: reader.pool.lend(),
        filled: 0,
        ended: false,
        line: input.skip.saturating_add(1),
        charset,
        hints,
    };
    text.send_all(source::name(path))
}

/// Reads past one line. Returns whether the stream may have more.
fn skip_line(stream: &mut impl BufRead, cr_ends_lines: bool) -> io::Result<bool> {
    let ends_line = |byte: &u8| *byte == b'\n' || (cr_ends_lines && *byte == b'\r');
    let end = stream
        .bytes()
        .find(|byte| byte.as_ref().map_or(true, ends_line))
        .transpose()?;
    if end == Some(b'\r') && stream.fill_buf()?.starts_with(b"\n") {
        stream.consume(1);
    }
    Ok(end.is_some())
}

struct Text<'a> {
    reader: &'a Reader,
    stream: Stream,
    buffer: Buffer,
    filled: usize,
    ended: bool,
    /// The line at the front of the buffer.
    line: u64,
    charset: Charset,
    hints: Hints,
}

impl Text<'_> {
    fn send_all(mut self, name: String) -> Result<()> {
        let (head, settled) = self.read_head()?;
        let top = self.pending();
        // A live stream is answered from its first line on, and watched until it is settled.
        let mut watched = (!settled).then(|| top.to_vec());
        let origin = Arc::new(Origin {
            name,
            parser: Parser {
                layout: head.layout.clone(),
                rules: self.reader.rules.clone(),
                charset: self.charset,
            },
            header: head.header.clone().map(|header| top[header].to_vec()),
            is_parquet: false,
        });
        let title_lines = count_lines(&top[..head.header.as_ref().map_or(0, |row| row.start)]);
        // An empty chunk, so that a header is printed even with no rows below it.
        let (buffer, place) = (self.reader.pool.lend(), self.line);
        self.reader.send(Chunk {
            origin: origin.clone(),
            buffer,
            range: 0..0,
            place,
            title_lines,
        })?;
        self.line += count_lines(&top[..head.body]);
        self.buffer.bytes.copy_within(head.body..self.filled, 0);
        self.filled -= head.body;

        let mut cutter = origin.parser.cutter();
        while !self.ended {
            match cutter.cut(self.pending()) {
                Some(len) => self.send(&origin, len)?,
                // Two bytes of grace for the line end.
                None if self.filled > RECORD_LIMIT + 2 => return Err(self.too_long(&head)),
                None => {}
            }
            let old = self.filled;
            self.fill()?;
            if let Some(top) = &mut watched {
                let news = &self.pending()[old..];
                if top.len() > self.reader.pool.size {
                    top.reserve(RETURNED_BYTES.saturating_sub(top.len()));
                }
                top.extend_from_slice(news);
                let has_rows = self.ended || memchr::memchr2(b'\n', b'\r', news).is_some();
                if has_rows && self.confirm(top, &head)? {
                    watched = None;
                }
            }
        }
        self.send(&origin, self.filled)
    }

    fn pending(&self) -> &[u8] {
        &self.buffer.bytes[..self.filled]
    }

    /// Reads once, so that what a live stream has sent is passed on at once.
    fn fill(&mut self) -> Result<()> {
        let end = self.filled + self.reader.pool.size;
        self.buffer.admit(end)?;
        if self.buffer.bytes.len() < end {
            self.buffer.bytes.resize(end, 0);
        }
        let count = source::read(&mut self.stream, &mut self.buffer.bytes[self.filled..end])
            .map_err(|error| {
                anyhow!("line {}: {error}", self.line + count_lines(self.pending()))
            })?;
        self.filled += count;
        self.ended = count == 0;
        Ok(())
    }

    /// Sends the first `len` bytes, and keeps the rest.
    fn send(&mut self, origin: &Arc<Origin>, len: usize) -> Result<()> {
        let (mut next, rest) = (self.reader.pool.lend(), &self.pending()[len..]);
        if next.bytes.len() < rest.len() {
            next.bytes.resize(rest.len(), 0);
        }
        next.bytes[..rest.len()].copy_from_slice(rest);
        let place = self.line;
        self.line += count_lines(&self.pending()[..len]);
        self.filled -= len;
        let buffer = std::mem::replace(&mut self.buffer, next);
        self.reader.send(Chunk {
            origin: origin.clone(),
            buffer,
            range: 0..len,
            place,
            title_lines: 0,
        })
    }

    /// Reads until the layout is known. Says too whether more input could still change it.
    fn read_head(&mut self) -> Result<(Head, bool)> {
        let live = self.reader.purpose != Purpose::Keys;
        let mut tried = 0;
        loop {
            self.fill()?;
            let (sample, settled) = self.sample(self.pending());
            let has_news = sample.len() > tried && !sample.trim_ascii().is_empty();
            if settled || (live && has_news) {
                tried = sample.len();
                match self.sniff(sample) {
                    Ok(head) => return Ok((head, settled)),
                    // The header may be yet to come, below a title.
                    Err(_) if !settled && !self.hints.columns.is_empty() => {}
                    Err(error) => return Err(error),
                }
            }
        }
    }

    /// Fails if `top`, which has grown, now reads otherwise. Returns whether it is settled.
    fn confirm(&self, top: &[u8], head: &Head) -> Result<bool> {
        let (sample, settled) = self.sample(top);
        if self.sniff(sample)?.agrees_with(head) {
            return Ok(settled);
        }
        let advice = "the stream is not laid out as its first lines were; pass --format or --skip";
        Err(anyhow!("line {}: {advice}", self.line))
    }

    /// The whole lines of `top`, and whether they are all that sniffing needs.
    fn sample<'t>(&self, top: &'t [u8]) -> (&'t [u8], bool) {
        if self.ended || top.len() > RECORD_LIMIT {
            return (top, true);
        }
        let decided = top.strip_suffix(b"\r").unwrap_or(top);
        let len = memchr::memrchr2(b'\n', b'\r', decided).map_or(0, |end| end + 1);
        let lines = count_lines(&top[..len]);
        (
            &top[..len],
            lines >= 1000 || (lines >= 8 && len >= 64 << 10),
        )
    }

    fn sniff(&self, sample: &[u8]) -> Result<Head> {
        parse::sniff(sample, &self.hints).map_err(|fault| {
            // A header in the wrong encoding is the cause, and the missing column its effect.
            let fault = self.charset.check(sample).err().unwrap_or(fault);
            let skipped = self.reader.input.skip;
            let line = skipped.saturating_add(1 + count_lines(&sample[..fault.offset]));
            anyhow!("line {line}: {}", fault.cause)
        })
    }

    fn too_long(&self, head: &Head) -> anyhow::Error {
        let hint = match head.layout {
            parse::Layout::Table(_) => ", or a quote in it is never closed",
            _ => "",
        };
        anyhow!("line {}: {}{hint}", self.line, Fault::too_long(0).cause)
    }
}
