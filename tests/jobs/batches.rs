//! One command on several inputs.

use std::fs;

use crate::common::Scratch;
use crate::engines;

/// Writes `count` boards into the folder `in`, and returns their names as arguments.
fn boards(scratch: &Scratch, count: usize) -> String {
    fs::create_dir(scratch.path("in")).unwrap();
    let write = |number| {
        let name = format!("in/b{number}.x.pbm");
        scratch
            .run(&format!("generate {}x40 --density 0.6 --seed {number} -o {name}", 50 + number))
            .bytes();
        name
    };
    Vec::from_iter((0..count).map(write)).join(" ")
}

#[test]
fn each_input_gets_what_it_would_alone() {
    let scratch = Scratch::new();
    let inputs = boards(&scratch, 9);
    let jobs = ["count --radius 3", "squares", "filter --rule open", "components"];
    for (job, engine) in jobs.into_iter().zip(engines().iter().cycle()) {
        let outputs = "-o out/{}.npy --heatmap figures/{}/{}.png --stats=json";
        let lines = scratch.run(&format!("{job} {inputs} {outputs} {engine}")).text();
        assert_eq!(lines.lines().count(), 9);
        for (number, (input, line)) in inputs.split(' ').zip(lines.lines()).enumerate() {
            let alone =
                scratch.run(&format!("{job} {input} -o a.npy --heatmap a.png --stats=json")).json();
            let stats: serde_json::Value = serde_json::from_str(line).unwrap();
            assert_eq!(stats["input"], input);
            assert_eq!([&stats["set"], &stats["width"]], [&alone["set"], &alone["width"]]);
            assert!(scratch.read(&format!("out/b{number}.x.npy")) == scratch.read("a.npy"));
            assert!(
                scratch.read(&format!("figures/b{number}.x/b{number}.x.png"))
                    == scratch.read("a.png")
            );
        }
    }
}

#[test]
fn one_input_takes_a_name_with_braces_too() {
    let scratch = Scratch::new();
    scratch.write("a.txt", "1 1 0\n1 1 0\n");
    assert_eq!(scratch.run("squares a.txt -o out/{}.csv --stats=json").json()["input"], "a.txt");
    assert_eq!(scratch.read("out/a.csv"), b"1,1,0\n1,1,0\n");
}

#[test]
fn numbers_are_labelled_and_in_order() {
    let scratch = Scratch::new();
    scratch.write("a.txt", "1 1 0\n1 1 0\n").write("b.txt", "1 1 1\n1 1 1\n");
    assert_eq!(
        scratch.run("squares b.txt a.txt random:2x2,density=1").text(),
        "b.txt: 2\na.txt: 1\nrandom:2x2,density=1: 1\n"
    );
    let text = scratch.run("count a.txt b.txt --stats").text();
    assert!(text.starts_with("a.txt:\nsize ") && text.contains("\n\nb.txt:\nsize "), "{text}");
    scratch.write("sites.csv", "x,y\n2,0\n");
    scratch.run("count a.txt b.txt --at sites.csv -o {}.csv").bytes();
    assert_eq!(scratch.read("b.csv"), b"x,y,radius 1\n2,0,3\n");
}

#[test]
fn a_bad_file_does_not_stop_the_rest() {
    let scratch = Scratch::new();
    scratch.write("a.txt", "1 0 0\n").write("cut.pbm", "P4 80 80 x").write("z.txt", "0 0 1\n");
    let run = scratch.run("count a.txt cut.pbm missing.png z.txt -o {}.csv --stats=json");
    run.fails_with(&["error: cut.pbm", "error: missing.png", "2 of 4 inputs failed"]);
    assert_eq!(String::from_utf8_lossy(&run.0.stdout).lines().count(), 2);
    assert_eq!(scratch.names(), ["a.csv", "a.txt", "cut.pbm", "z.csv", "z.txt"]);
}

#[test]
fn nothing_is_written_if_names_collide() {
    let scratch = Scratch::new();
    for name in ["a.txt", "a.csv", "a-clean.txt"] {
        scratch.write(name, "1 0 0\n");
    }
    let before = scratch.names();
    for (args, words) in [
        ("count a.txt a-clean.txt", "standard output: several inputs cannot share one output"),
        ("count a.txt a-clean.txt -o {}.npy --heatmap a.png", "a.png: several inputs cannot share"),
        ("count a.txt a.csv -o out/{}.npy", "out/a.npy: a.txt and a.csv would both be written"),
        ("count a.txt a-clean.txt -o ./{}-clean.txt", "the output for a.txt, and also an input"),
        ("count a.txt a-clean.txt -o {}.csv --at a.csv", "the output for a.txt, and also an input"),
    ] {
        scratch.run(args).fails_with(&[words]);
        assert_eq!(scratch.names(), before, "{args}");
    }
}
