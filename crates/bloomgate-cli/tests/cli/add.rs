use crate::sandbox::{Sandbox, users};

#[test]
fn many_at_once_lose_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run("build -o f.bf -n 100k").ok();
    for part in 0..8 {
        sandbox.write(
            &format!("{part}.txt"),
            users(part * 5000..(part + 1) * 5000),
        );
    }
    let children: Vec<_> = (0..8)
        .map(|part| sandbox.spawn(&format!("add f.bf {part}.txt")))
        .collect();
    for child in children {
        assert!(child.wait_with_output().unwrap().status.success());
    }
    assert_eq!(
        sandbox.pipe("check -c f.bf", users(0..40_000)).ok(),
        "40000\n"
    );
    assert_eq!(sandbox.files().len(), 9);
}

#[test]
fn bad_input_leaves_the_filter_untouched() {
    let sandbox = Sandbox::new();
    sandbox.pipe("build -o f.bf --key-type u64", "1\n").ok();
    let before = sandbox.read("f.bf");
    sandbox.pipe("add f.bf", "2\nx\n").fails_with(&["line 2"]);
    sandbox
        .pipe("build -o f.bf --key-type u64", "2\nx\n")
        .fails_with(&["line 2"]);
    assert!(sandbox.read("f.bf") == before);
    assert_eq!(sandbox.files(), ["f.bf"]);
}

#[test]
fn keys_past_the_capacity_are_kept_and_reported() {
    let sandbox = Sandbox::new();
    sandbox.run("build -o f.bf -n 1k").ok();
    let outcome = sandbox.pipe("add f.bf", users(0..2000));
    assert!(outcome.code == 0 && outcome.stderr.contains("overfull"));
    assert_eq!(sandbox.pipe("check -c f.bf", users(0..2000)).ok(), "2000\n");
}

#[test]
#[cfg(unix)]
fn a_link_and_the_files_mode_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::new();
    sandbox.run("build -o f.bf").ok();
    std::fs::set_permissions(sandbox.path("f.bf"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("f.bf", sandbox.path("current.bf")).unwrap();
    sandbox.pipe("add current.bf", "a\n").ok();
    sandbox.run("check f.bf --key a").ok();
    assert_eq!(
        sandbox
            .path("f.bf")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
}
