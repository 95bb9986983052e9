//! Opens an input, and peels off its compression and its encoding.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use indicatif::ProgressBar;

use crate::parse::Charset;

pub type Stream = Box<dyn Read>;

pub enum Source {
    /// The first few bytes, and the rest.
    Text(Vec<u8>, Stream),
    /// Parquet is read from its end, so one that is not a plain file comes with a copy that is.
    Parquet(Option<File>),
}

const BUFFER: usize = 128 << 10;

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn name(path: &Path) -> String {
    match is_stdin(path) {
        true => "stdin".to_owned(),
        false => path.display().to_string(),
    }
}

/// The content decides, not the name: browsers unpack `.gz` files, and pipes have no name.
pub fn open(path: &Path, progress: &ProgressBar) -> Result<Source> {
    let mut seekable = !is_stdin(path) && path.is_file();
    let mut stream: Stream = match is_stdin(path) {
        true => Box::new(progress.wrap_read(io::stdin())),
        false => Box::new(progress.wrap_read(File::open(path)?)),
    };
    let mut head = read_head(&mut stream)?;
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let packed = ["gz", "zst", "zstd", "parquet"]
        .iter()
        .any(|name| extension == *name);
    let too_short = head.len() <= 4 && !head.contains(&b'\n');
    ensure!(!(packed && too_short), "the file is truncated");

    // An export is sometimes compressed once by its writer and again for transport.
    for _ in 0..3 {
        let whole = |head, rest| BufReader::with_capacity(BUFFER, Cursor::new(head).chain(rest));
        stream = match head[..] {
            [0x1f, 0x8b, ..] => Box::new(Archive("gzip", MultiGzDecoder::new(whole(head, stream)))),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Box::new(
                Archive("zstd", zstd::Decoder::with_buffer(whole(head, stream))?),
            ),
            // A list may start with the word PAR1, but not follow it with a page header.
            [b'P', b'A', b'R', b'1' | b'E', 0x15, ..] if seekable => {
                return Ok(Source::Parquet(None));
            }
            [b'P', b'A', b'R', b'1' | b'E', 0x15, ..] => {
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut whole(head, stream), &mut copy)?;
                return Ok(Source::Parquet(Some(copy)));
            }
            [b'P', b'K', 3, 4, ..] => {
                bail!("this is a zip archive or a workbook; unpack it, or save it as CSV")
            }
            [0xfd, b'7', b'z', b'X', b'Z', ..] => {
                bail!("this is an xz archive; pipe it through xzcat")
            }
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
                bail!("this is a bzip2 archive; pipe it through bzcat")
            }
            _ if extension == "parquet" && seekable => return Ok(Source::Parquet(None)),
            _ => return Ok(Source::Text(head, stream)),
        };
        seekable = false;
        head = read_head(&mut stream)?;
    }
    bail!("the file is compressed more than twice over")
}

/// Reads enough to know a format by, but does not wait on a live stream past its first line.
fn read_head(stream: &mut Stream) -> io::Result<Vec<u8>> {
    let (mut head, mut len) = ([0; 8], 0);
    while len < head.len() && !head[..len].contains(&b'\n') {
        match read(stream, &mut head[len..])? {
            0 => break,
            count => len += count,
        }
    }
    Ok(head[..len].to_vec())
}

/// One read, tried again if a signal interrupts it.
pub fn read(stream: &mut Stream, into: &mut [u8]) -> io::Result<usize> {
    loop {
        match stream.read(into) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

/// Turns text into UTF-8 without a byte-order mark. A mark outranks the `named` encoding.
pub fn decode(
    mut head: Vec<u8>,
    rest: Stream,
    named: Option<&'static Encoding>,
) -> Result<(Stream, Charset)> {
    let (encoding, mark) = Encoding::for_bom(&head).unwrap_or((named.unwrap_or(UTF_8), 0));
    head.drain(..mark);
    let bytes = Cursor::new(head).chain(rest);
    if encoding == UTF_8 {
        return Ok((Box::new(bytes), Charset::Utf8));
    }
    let decoder = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding))
        .build_with_buffer(bytes, vec![0; BUFFER])?;
    Ok((Box::new(decoder), Charset::Decoded(encoding.name())))
}

/// Names the format in a decompressor's errors, which are as terse as "incomplete frame".
struct Archive<R>(&'static str, R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.1.read(into).map_err(|error| {
            let cause = format!("the {} archive is truncated or damaged: {error}", self.0);
            io::Error::new(error.kind(), cause)
        })
    }
}
