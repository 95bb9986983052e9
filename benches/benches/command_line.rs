//! The built command on generated exports, beside what users would otherwise run.
//!
//! Needs `cargo build --release` at the root, awk, GNU time, and 5 GB in `TMPDIR`. The groups are
//! `lines`, `dedup`, `formats` and `memory`. With `DATA` set, the inputs are kept in that folder
//! and used again.

use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bloomgate_benches::{Race, Target, heading, per_item, row, selected};

const BLOOMGATE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/release/bloomgate");
const M: usize = 1_000_000;

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let data = Data(std::env::var_os("DATA").map_or(scratch.path().into(), PathBuf::from));
    let groups: [(_, fn(&Data)); 4] = [
        ("lines", lines),
        ("dedup", dedup),
        ("formats", formats),
        ("memory", memory),
    ];
    for (_, run) in groups.into_iter().filter(|(name, _)| selected(name)) {
        run(&data);
    }
}

fn lines(data: &Data) {
    let (count, input) = (100 * M, data.lines(100));
    let time = |command: String| move || per_item(count, || data.run(BLOOMGATE, &command));
    let mut race = Race::new("lines");
    race.add("sized", time(format!("build -o f.bf {input}")));
    race.add("build", time(format!("build -o f.bf -n 100M {input}")));
    race.add("check", time(format!("check -c f.bf {input}")));
    race.add("print", time(format!("check f.bf {input}")));
    let builder = || fastbloom::BloomFilter::with_false_pos(0.01);
    let times = race.run(3);
    // The peers take up to half a minute each, so they run once.
    let plain = per_item(count, || {
        line_loop(builder().expected_items(count), data.open(&input))
    });
    let folded = builder().hasher(foldhash::fast::FixedState::default());
    let folded = per_item(count, || {
        line_loop(folded.expected_items(count), data.open(&input))
    });
    heading("100M lines");
    let peer = "`BufRead::lines` into fastbloom";
    row(
        "`build -n`",
        times["build"],
        peer,
        plain,
        Target::Faster(10.0),
    );
    let peer = "the same, with foldhash";
    row(
        "`build -n`",
        times["build"],
        peer,
        folded,
        Target::Faster(10.0),
    );
    row("`build`", times["sized"], peer, folded, Target::None);
    row(
        "`check -c`",
        times["check"],
        "`build -n`",
        times["build"],
        Target::Faster(1.0),
    );
    row(
        "`check`",
        times["print"],
        "`build -n`",
        times["build"],
        Target::None,
    );
}

fn line_loop(mut filter: fastbloom::BloomFilter<impl BuildHasher>, input: File) -> impl Sized {
    for line in BufReader::new(input).lines() {
        filter.insert(&line.unwrap());
    }
    filter
}

fn dedup(data: &Data) {
    let (count, input) = (20 * M, data.lines(20));
    let contenders = [
        ("`dedup`", BLOOMGATE, format!("dedup {input}")),
        ("`dedup -n`", BLOOMGATE, format!("dedup -n 20M {input}")),
        ("`dedup` of stdin", BLOOMGATE, format!("dedup < {input}")),
        ("awk", "awk", format!("!seen[$0]++ {input}")),
    ];
    let peaks = contenders.each_ref().map(|_| std::cell::Cell::new(0));
    let mut race = Race::new("dedup");
    for ((name, program, command), peak) in contenders.iter().zip(&peaks) {
        let run = move || per_item(count, || peak.set(data.run(program, command)));
        // awk takes half a minute, so it runs once.
        let mut once = None;
        race.add(name, move || {
            if *program == "awk" {
                *once.get_or_insert_with(run)
            } else {
                run()
            }
        });
    }
    let times = race.run(3);
    heading("20M distinct lines");
    for (name, ..) in &contenders[..3] {
        row(name, times[name], "awk", times["awk"], Target::Faster(25.0));
    }
    println!("\n| Command | Peak MiB | Share of awk's |\n|---|--:|--:|");
    for ((name, ..), peak) in contenders.iter().zip(&peaks) {
        let share = peak.get() as f64 / peaks[3].get() as f64;
        println!("| {name} | {} | {:.1}% |", peak.get() >> 20, share * 100.0);
    }
}

fn formats(data: &Data) {
    let (count, lines) = (20 * M, data.lines(20));
    let table = |name, row: fn(&mut dyn Write, usize, usize) -> io::Result<()>| {
        data.make(name, |out| {
            writeln!(out, "user_id,attribute,country")?;
            (0..count).try_for_each(|n| row(out, n / 8, n % 8))
        })
    };
    let csv = table("20M.csv", |out, user, n| {
        writeln!(out, "user:{user},attr:{n},NZ")
    });
    let quoted = table("20M-quoted.csv", |out, user, n| {
        write!(out, "\"user:{user}\",\"attr:{n}\",\"NZ\"\r\n")
    });
    let gzip = data.make("20M.txt.gz", |out| {
        let mut encoder = flate2::write::GzEncoder::new(out, Default::default());
        io::copy(&mut data.open(&lines), &mut encoder)?;
        encoder.try_finish()
    });
    let zstd = data.make("20M.txt.zst", |out| {
        zstd::stream::copy_encode(data.open(&lines), out, 3)
    });

    let parse = |file| {
        let mut reader = csv::ReaderBuilder::new()
            .buffer_capacity(1 << 18)
            .from_reader(file);
        let mut record = csv::ByteRecord::new();
        while reader.read_byte_record(&mut record).unwrap() {}
    };
    let gunzip = |file| {
        drain(flate2::bufread::MultiGzDecoder::new(
            BufReader::with_capacity(1 << 18, file),
        ))
    };
    let unzstd = |file| drain(zstd::Decoder::new(file).unwrap());
    let columns = "--column user_id,attribute";
    let cases: [(_, _, _, _, fn(File)); 4] = [
        ("CSV", csv, columns, "the csv crate", parse),
        ("CSV, all quoted", quoted, columns, "the csv crate", parse),
        ("gzip", gzip, "", "flate2", gunzip),
        ("zstd", zstd, "", "zstd", unzstd),
    ];
    heading("`build -n` of 20M records, against parsing or decompression alone");
    for (name, input, options, library, bare) in cases {
        let command = format!("build -o f.bf -n 20M {options} {input}");
        let mut race = Race::new(name);
        race.add("build", || {
            per_item(count, || data.run(BLOOMGATE, &command))
        });
        race.add("bare", || per_item(count, || bare(data.open(&input))));
        let times = race.run(3);
        row(
            name,
            times["build"],
            library,
            times["bare"],
            Target::Within(1.5),
        );
    }
}

fn drain(mut reader: impl Read) {
    let mut buffer = vec![0; 1 << 18];
    while reader.read(&mut buffer).unwrap() > 0 {}
}

fn memory(data: &Data) {
    println!(
        "\n### Peak MiB beyond the filter (target: 64)\n\n| Command | 1x | 10x |\n|---|--:|--:|"
    );
    let long = |records: usize| {
        let record = "x".repeat((16 << 20) - 8);
        data.make(&format!("long-{records}.txt"), |out| {
            (0..records).try_for_each(|n| writeln!(out, " {n}{record}"))
        })
    };
    let (lines, long) = ([data.lines(10), data.lines(100)], [long(3), long(30)]);
    for (name, command, inputs) in [
        (
            "`build -n`, 10M and 100M lines",
            "build -o f.bf -n 100M",
            &lines,
        ),
        ("`build -n -j 32`", "build -o f.bf -n 100M -j 32", &lines),
        ("`build` of stdin, without `-n`", "build -o f.bf <", &lines),
        ("`check`", "check f.bf", &lines),
        ("`add`", "add f.bf", &lines),
        (
            "`check -v`, 3 and 30 records of 16 MiB",
            "check -v f.bf",
            &long,
        ),
    ] {
        let [once, tenfold] = inputs.each_ref().map(|input| {
            let peak = data.run(BLOOMGATE, &format!("{command} {input}"));
            (peak - fs::metadata(data.0.join("f.bf")).unwrap().len()) >> 20
        });
        println!("| {name} | {once} | {tenfold} |");
    }
}

/// The folder of inputs.
struct Data(PathBuf);

impl Data {
    fn lines(&self, millions: usize) -> String {
        let line = |out: &mut dyn Write, n| writeln!(out, "user:{}:attr:{}", n / 8, n % 8);
        self.make(&format!("{millions}M.txt"), |out| {
            (0..millions * M).try_for_each(|n| line(out, n))
        })
    }

    /// Writes the file unless it is there, reads it into the page cache, and returns its name.
    fn make(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> String {
        let (path, partial) = (self.0.join(name), self.0.join("partial"));
        if !Path::exists(&path) {
            let mut out = BufWriter::new(File::create(&partial).unwrap());
            write(&mut out).unwrap();
            out.into_inner().unwrap().sync_all().unwrap();
            fs::rename(partial, path).unwrap();
        }
        drain(self.open(name));
        name.to_owned()
    }

    fn open(&self, name: &str) -> File {
        File::open(self.0.join(name)).unwrap()
    }

    /// Runs a program, with `< FILE` as in a shell and stdout discarded. Returns its peak bytes.
    fn run(&self, program: &str, command: &str) -> u64 {
        let (arguments, stdin) = match command.split_once(" < ") {
            Some((arguments, name)) => (arguments, self.open(name).into()),
            None => (command, Stdio::null()),
        };
        let output = Command::new("time")
            .args(["-f", "%M", program])
            .args(arguments.split_whitespace())
            .current_dir(&self.0)
            .stdin(stdin)
            .stdout(Stdio::null())
            .output()
            .expect("GNU time is on the PATH");
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{program} {command}: {stderr}");
        stderr.lines().last().unwrap().parse::<u64>().unwrap() << 10
    }
}
