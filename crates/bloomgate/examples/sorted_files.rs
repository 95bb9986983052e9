//! Looks keys up in a folder of sorted files, reading only the files whose filter says "maybe".
//!
//! ```text
//! cargo run --release -p bloomgate --example sorted_files                   # a made-up folder
//! cargo run --release -p bloomgate --example sorted_files -- FOLDER KEY...
//! ```
//!
//! Each `*.txt` in the folder has one key per line, in the order of `LC_ALL=C sort`. The first run
//! saves a `*.txt.bloom` beside it, and later runs use that for as long as the file is unchanged.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::UNIX_EPOCH;

use bloomgate::{FrozenFilter, FrozenSet};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let result = match arguments.split_first() {
        Some((folder, keys)) => {
            let keys = Vec::from_iter(keys.iter().map(|key| key.to_string_lossy().into()));
            search(Path::new(folder), &keys)
        }
        None => search_a_made_up_folder(),
    };
    match result {
        Ok(found) => {
            let (made, avoided) = (found.reads, found.reads_without_filters - found.reads);
            for (key, path) in found.matches {
                println!("{key}\t{}", path.display());
            }
            println!("Read {made} files, and avoided {avoided} reads.");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

#[derive(Debug, Default)]
struct Found {
    matches: Vec<(String, PathBuf)>,
    reads: usize,
    reads_without_filters: usize,
}

fn search(folder: &Path, keys: &[String]) -> Result<Found> {
    let at = |path: &Path, error: &dyn Error| format!("{}: {error}", path.display());
    let mut filters = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| at(folder, &error))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "txt") {
            let filter = filter_of(&path).map_err(|error| at(&path, &*error))?;
            filters.push((path, filter));
        }
    }
    filters.sort_by(|a, b| a.0.cmp(&b.0));
    let mut found = Found {
        reads_without_filters: keys.len() * filters.len(),
        ..Found::default()
    };

    let files = FrozenSet::new();
    files.replace(&[], filters)?;
    for key in keys {
        for path in files.candidates(key) {
            found.reads += 1;
            if holds(&path, key)? {
                found.matches.push((key.clone(), path));
            }
        }
    }
    Ok(found)
}

/// The file's saved filter. The label ties it to one version of the file, because an older filter
/// would deny the newer keys.
fn filter_of(path: &Path) -> Result<FrozenFilter<'static, str>> {
    let metadata = fs::metadata(path)?;
    let modified = metadata.modified()?.duration_since(UNIX_EPOCH)?;
    let label = format!("{} bytes, modified at {modified:?}", metadata.len());
    let saved = path.with_added_extension("bloom");
    if let Ok(filter) = FrozenFilter::load(&saved)
        && filter.label() == label
    {
        return Ok(filter);
    }
    let keys = lines(path)?.collect::<io::Result<Vec<_>>>()?;
    if !keys.is_sorted() {
        return Err("the lines are not in the order of `LC_ALL=C sort`".into());
    }
    let builder = FrozenFilter::<str>::builder().capacity(keys.len() as u64);
    let mut filter = builder.label(label).build()?;
    filter.bulk_load(&keys);
    filter.save(saved)?;
    Ok(filter.freeze()?)
}

/// The slow read that the filters are there to avoid.
fn holds(path: &Path, key: &str) -> io::Result<bool> {
    for line in lines(path)? {
        let line = line?;
        if line.as_str() >= key {
            return Ok(line == key);
        }
    }
    Ok(false)
}

fn lines(path: &Path) -> io::Result<impl Iterator<Item = io::Result<String>>> {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    let mut reader = BufReader::new(File::open(path)?);
    if reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        reader.consume(BYTE_ORDER_MARK.len());
    }
    Ok(reader.lines())
}

/// 64 files whose ranges of keys all overlap, and 1,000 keys, of which 5 are in one.
fn search_a_made_up_folder() -> Result<Found> {
    let folder = tempfile::tempdir()?;
    for file in 0..64 {
        let rows = (0..2_000).map(|row| format!("user:{:08}\n", 2 * (row * 64 + file)));
        fs::write(
            folder.path().join(format!("{file:02}.txt")),
            String::from_iter(rows),
        )?;
    }
    let key = |number: usize| format!("user:{:08}", 202 * number + (number % 200).min(1));
    search(folder.path(), &Vec::from_iter((0..1_000).map(key)))
}

#[test]
fn it_finds_the_keys_and_avoids_most_reads() {
    let found = search_a_made_up_folder().unwrap();
    assert_eq!(
        (found.matches.len(), found.reads_without_filters),
        (5, 64_000)
    );
    assert!(found.reads < 900);
}

#[test]
fn a_changed_file_gets_a_new_filter() {
    let folder = tempfile::tempdir().unwrap();
    let matches = |text: &str| {
        fs::write(folder.path().join("fruit.txt"), text)?;
        search(folder.path(), &["apple".into(), "pear".into()]).map(|found| found.matches.len())
    };
    assert_eq!(matches("apple\n").unwrap(), 1);
    assert_eq!(matches("\u{feff}apple\r\npear\r\n").unwrap(), 2);
    assert!(matches("pear\napple\n").is_err());
}
