use std::sync::Arc;

use loom::thread::spawn;

use super::check;
use crate::{Filter, FrozenFilter, FrozenSet};

fn file_of(key: u64) -> FrozenFilter<'static, u64> {
    let filter = Filter::new(1, 0.01).unwrap();
    filter.insert(&key);
    filter.freeze().unwrap()
}

#[test]
fn a_query_finds_a_key_in_the_old_file_or_in_the_new() {
    check(1, || {
        let files = Arc::new(FrozenSet::<u64, &str>::new());
        files.add("old", file_of(7)).unwrap();
        let shared = Arc::clone(&files);
        let reader = spawn(move || assert_eq!(shared.candidates(&7).len(), 1));
        files.replace(&["old"], [("new", file_of(7))]).unwrap();
        assert_eq!(files.candidates(&7), ["new"]);
        reader.join().unwrap();
    });
}

#[test]
fn racing_changes_lose_no_file() {
    check(1, || {
        let files = Arc::new(FrozenSet::<u64, u64>::new());
        let shared = Arc::clone(&files);
        let racer = spawn(move || shared.add(1, file_of(7)).unwrap());
        files.add(2, file_of(7)).unwrap();
        racer.join().unwrap();
        assert_eq!(files.candidates(&7).len(), 2);
    });
}
