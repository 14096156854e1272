//! `random:WxH` as an input.

use crate::common::Scratch;
use crate::{engines, has_gpu};

#[test]
fn a_random_input_equals_the_output_of_generate() {
    let scratch = Scratch::new();
    for (recipe, flags, job) in [
        ("", "", "count --radius 3 --edge mirror"),
        (",density=0.7,seed=3", "--density 0.7 --seed 3", "squares"),
        (",pattern=clustered", "--pattern clustered", "count --edge wrap --invert"),
        (
            ",mines=99999,pattern=clustered",
            "--mines 99999 --pattern clustered",
            "count --percent --region 900,5,50,190",
        ),
        ("", "", "filter --rule B3/S23 --steps 40 --edge wrap"),
        (",mines=99999", "--mines 99999", "filter --rule majority --radius 2"),
        (
            ",pattern=clustered",
            "--pattern clustered",
            "filter --rule open --steps 3 --memory 64KiB",
        ),
        (",density=0.4", "--density 0.4", "filter --rule B3/S23 --steps 20 --region 333,50,400,99"),
    ] {
        scratch.run(&format!("generate 1100x200 {flags} -o board.pbm")).bytes();
        let results = |input: &str, engine: &str| {
            let picture = "--bare --heatmap-size 40 --heatmap figure.png";
            let mut stats =
                scratch.run(&format!("{job} {input} {engine} {picture} --stats=json")).json();
            let unrelated = ["input", "backend", "device", "seconds", "gpu_share", "bus_bytes"];
            stats.as_object_mut().unwrap().retain(|key, _| !unrelated.contains(&&key[..]));
            let grid = scratch.run(&format!("{job} {input} {engine} --verify --to npy")).bytes();
            (stats, scratch.read("figure.png"), grid)
        };
        let expected = results("board.pbm", "--backend cpu");
        for engine in engines() {
            assert!(
                results(&format!("random:1100x200{recipe}"), engine) == expected,
                "{job} {recipe} {engine}"
            );
        }
    }
}

#[test]
fn the_board_never_crosses_the_bus() {
    let scratch = Scratch::new();
    let jobs = ["count", "squares", "filter --rule dilate", "filter --rule B3/S23 --steps 20"];
    for job in jobs.into_iter().filter(|_| has_gpu()) {
        let stats =
            scratch.run(&format!("{job} random:16384x2048 --stats=json --backend gpu")).json();
        let [up, back] = ["up", "back"].map(|way| stats["bus_bytes"][way].as_u64().unwrap());
        assert!(up > 0 && back > 0 && up + back < 16384 * 2048 / 8 / 10, "{stats}");
        assert_eq!(stats["gpu_share"], 1.0);
    }
    let stats = scratch.run("count random:99x99 --stats=json").json();
    assert_eq!((&stats["gpu_share"], &stats["bus_bytes"]["up"]), (&0.0.into(), &0.into()));
}

#[test]
fn a_file_of_that_name_comes_first_and_a_bad_recipe_is_explained() {
    let scratch = Scratch::new();
    scratch.run("count random:9").fails_with(&["random:9", "random:WxH"]);
    scratch.run("count random:9x9,mines=82").fails_with(&["82 mines do not fit"]);
    scratch.run("count random:9x9 --set 3").fails_with(&["--invert"]);
    if cfg!(unix) {
        assert_eq!(
            scratch.write("random:9x9", "1 1 1\n").run("count random:9x9").text(),
            "1 2 1\n"
        );
    }
}
