use crate::sandbox::Sandbox;

#[test]
fn scripts_name_the_verbs() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = Sandbox::new().run(&format!("completions {shell}")).ok();
        assert!(script.contains("completions"), "{shell}");
    }
}

#[test]
fn every_help_has_an_example() {
    let sandbox = Sandbox::new();
    let help = sandbox.run("--help").ok();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let verbs = listed.map_while(|line| line.split_whitespace().next());
    let verbs: Vec<_> = verbs.filter(|verb| *verb != "help").collect();
    assert!(verbs.contains(&"completions"));
    for verb in verbs {
        let help = sandbox.run(&format!("{verb} --help")).ok();
        let example = help.split_once("Example").unwrap_or_default().1;
        assert!(example.contains(&format!("bloomgate {verb}")), "{verb}");
    }
}
