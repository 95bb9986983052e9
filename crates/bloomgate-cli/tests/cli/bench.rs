use crate::sandbox::Sandbox;

#[test]
fn one_row_per_thread_count_and_read_share() {
    let rows = Sandbox::new()
        .run("bench -n 10k -j 1,3 --reads 100%,25% --duration 1ms --json")
        .json();
    let rows = rows.as_array().unwrap();
    let load = |row: &serde_json::Value| {
        (
            row["threads"].as_u64().unwrap(),
            row["reads"].as_f64().unwrap(),
        )
    };
    assert_eq!(
        rows.iter().map(load).collect::<Vec<_>>(),
        [(1, 1.0), (1, 0.25), (3, 1.0), (3, 0.25)]
    );
    assert!(
        rows.iter()
            .all(|row| row["batched_keys_per_second"].as_f64().unwrap() > 0.0)
    );
}

#[test]
#[cfg(target_os = "linux")]
fn pins_threads_on_request() {
    let outcome = Sandbox::new().run("bench -n 10k -j 2 --reads 50% --duration 1ms --pin");
    assert!(outcome.stderr.ends_with(", pinned\n"), "{outcome:?}");
}
