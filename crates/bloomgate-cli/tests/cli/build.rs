use bloomgate::{Filter, Layout};

use crate::sandbox::{Sandbox, users};

#[test]
fn a_line_is_the_key_that_the_library_knows() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe(
            "build -o f.bf -n 20k -p 0.1% --label today -j 3",
            users(0..20_000),
        )
        .ok();
    let filter = Filter::<str>::builder()
        .capacity(20_000)
        .rate(0.001)
        .label("today")
        .build()
        .unwrap();
    filter.insert_batch(&users(0..20_000).lines().collect::<Vec<_>>());
    let mut serial = Vec::new();
    filter.write_to(&mut serial).unwrap();
    assert!(sandbox.read("f.bf") == serial);
}

#[test]
fn integer_keys_open_as_their_types() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "t.csv",
        "attribute,user\n7,18446744073709551615\n 08 ,\"042\"\n",
    );
    sandbox
        .run("build -o one.bf --key-type u64 --column user t.csv")
        .ok();
    sandbox
        .run("build -o two.bf --key-type u64,u32 --column user,attribute t.csv")
        .ok();
    let one = Filter::<u64>::load(sandbox.path("one.bf")).unwrap();
    assert!(one.contains(&u64::MAX) && one.contains(&42) && !one.contains(&7));
    let two = Filter::<(u64, u32)>::load(sandbox.path("two.bf")).unwrap();
    assert!(two.contains(&(u64::MAX, 7)) && two.contains(&(42, 8)) && !two.contains(&(42, 7)));
    assert_eq!(sandbox.pipe("check two.bf", "42:7\n42:8\n").ok(), "42:8\n");
    assert_eq!(sandbox.run("check two.bf --key 42,8").ok(), "42,8\n");
}

#[test]
fn sizes_itself_from_a_pipe_by_its_distinct_keys() {
    let sandbox = Sandbox::new();
    // More hashes than stay in memory.
    let keys = users(0..200_000);
    sandbox.pipe("build -o f.bf", keys.repeat(3)).ok();
    let info = sandbox.run("info f.bf --json").json();
    assert!(
        (200_000..215_000).contains(&info["capacity"].as_u64().unwrap()),
        "{info}"
    );
    sandbox.pipe("verify f.bf", keys).ok();
    assert_eq!(sandbox.files(), ["f.bf"]);
}

#[test]
fn never_quietly_overfull() {
    let sandbox = Sandbox::new();
    for keys in [1050, 10_000] {
        sandbox
            .pipe("build -o f.bf -n 1k", users(0..keys))
            .fails_with(&["overfull", &format!("-n {keys}")]);
    }
    sandbox
        .pipe("build -o f.bf --memory 1kB", users(0..5000))
        .fails_with(&["overfull"]);
    assert!(sandbox.files().is_empty());
    sandbox
        .pipe("build -o f.bf -n 1k", users(0..1000).repeat(5))
        .ok();
    let allowed = sandbox.pipe("build -o f.bf -n 1k --allow-overfull", users(0..10_000));
    assert!(allowed.stderr.contains("overfull"));
    assert_eq!(
        sandbox.pipe("check -c f.bf", users(0..10_000)).ok(),
        "10000\n"
    );
}

#[test]
fn an_empty_input_gives_a_filter_that_works() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run("build -o f.bf").stderr.contains("0 keys"));
    assert_eq!(sandbox.run("check f.bf --key a").code, 1);
}

#[test]
fn settings_reach_the_filter() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe("build -o f.bf --layout classic --seed 9 -p 1e-4", "a\n")
        .ok();
    let filter = Filter::<str>::load(sandbox.path("f.bf")).unwrap();
    assert_eq!(
        (filter.plan().layout(), filter.plan().rate()),
        (Layout::Classic, 1e-4)
    );
    assert!(filter.seed().value() == 9 && filter.contains("a"));
}

#[test]
fn replaces_only_filters() {
    let sandbox = Sandbox::new();
    sandbox.write("keys.txt", "a\n");
    for verb in [
        "build -o keys.txt keys.txt",
        "add keys.txt",
        "merge -o keys.txt x.bf",
        "build -o .",
    ] {
        sandbox.run(verb).fails_with(&["not a bloomgate filter"]);
    }
    assert_eq!(sandbox.read("keys.txt"), b"a\n");
    sandbox
        .run("build -o nowhere/f.bf")
        .fails_with(&["nowhere/f.bf", "folder"]);
    sandbox.write("made-by-mktemp", "");
    sandbox.run("build -o made-by-mktemp keys.txt").ok();
    sandbox.run("build -o made-by-mktemp keys.txt").ok();
}

#[test]
fn a_size_past_the_limit_names_the_bytes() {
    Sandbox::new()
        .run("build -o f.bf -n 1e15")
        .fails_with(&["needs", "bytes"]);
}
