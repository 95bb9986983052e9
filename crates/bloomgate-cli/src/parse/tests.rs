use bumpalo::Bump;
use fastrand::Rng;

use super::{Dialect, lines, properties};

fn scramble(random: &mut Rng, pieces: &[&[u8]], most: usize) -> Vec<u8> {
    let count = random.usize(..most);
    (0..count)
        .flat_map(|_| pieces[random.usize(..pieces.len())])
        .copied()
        .collect()
}

#[test]
fn any_bytes_read_the_same_in_pieces_of_any_size() {
    let pieces: Vec<_> =
        b"a~b~a,b\n~1,2\n~1~,~;~\t~\n~\n~\r\n~\r~\"~\"x\"~ ~:~.0~\xc2\xa0~{\"a\":1}\n~\xff"
            .split(|&byte| byte == b'~')
            .collect();
    let mut random = Rng::with_seed(1);
    for round in 0..20_000 {
        // Most rounds leave out the byte that is not UTF-8, which ends a read early.
        let pieces = &pieces[..pieces.len() - usize::from(round % 8 > 0)];
        let options = vec![random.u8(..), random.u8(..), random.u8(..6)];
        properties::check(&[options, scramble(&mut random, pieces, 40)].concat());
    }
}

#[test]
fn reads_back_what_the_csv_crate_writes() {
    let pieces: [&[u8]; 8] = [b"a", b",", b";", b"\t", b"\"", b"\n", b"\r", b" "];
    let mut random = Rng::with_seed(2);
    for _ in 0..3000 {
        let delimiter = random.choice(*b",;\t").unwrap();
        let style = random
            .choice([csv::QuoteStyle::Always, csv::QuoteStyle::Necessary])
            .unwrap();
        let rows: [[_; 3]; 3] =
            [(); 3].map(|()| [(); 3].map(|()| scramble(&mut random, &pieces, 5)));
        let mut writer = csv::WriterBuilder::new()
            .delimiter(delimiter)
            .quote_style(style)
            .from_writer(Vec::new());
        rows.iter()
            .for_each(|row| writer.write_record(row).unwrap());
        let (text, arena) = (writer.into_inner().unwrap(), Bump::new());
        let (mut start, mut fields) = (0, Vec::new());
        for row in &rows {
            let end = Dialect {
                delimiter,
                quotes: true,
                doubts_quotes: false,
            }
            .split(&text, start, &arena, &mut fields)
            .unwrap();
            assert_eq!(fields, row);
            start = lines::after_line_end(&text, end);
        }
        assert_eq!(start, text.len());
    }
}
