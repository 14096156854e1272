//! The `view` commands in the docs of 0.2.0, and the parameters of a page's address.

use std::net::TcpListener;

use crate::served::Served;
use crate::with_inputs;

#[cfg(unix)]
const READOUT: &str = "document.querySelector('#readout').textContent";

/// `Served` adds `view --no-open` to each.
#[test]
fn each_documented_command_serves_its_page() {
    let scratch = with_inputs();
    for args in [
        "random:1000000x1000000,pattern=clustered",
        "board.pbm",
        "landcover.tif --set 41-43 --radius 13 --shape disc --fraction --colormap greens",
        "landcover.tif --set 41,42,43 --invert --nodata 11 --band 1 --job count --backend cpu \
            --include-center --edge wrap --percent --only-set --reduce max --range 1:100 \
            --scale log --title Forest --label share",
        "trees.csv --as points --columns 2,3 --cell 2.5 --size 300x500",
    ] {
        assert_eq!(Served::start(&scratch, args).get("").0, 200, "{args}");
    }

    let free_port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let served = Served::start(&scratch, &format!("points.csv --job squares --port {free_port}"));
    assert!(served.url.starts_with(&format!("http://127.0.0.1:{free_port}/")), "{}", served.url);
    assert_eq!(served.get("").0, 200);
}

#[test]
#[cfg(unix)]
fn an_address_still_selects_the_view_and_the_controls() {
    use crate::common::browser::Browser;
    use crate::common::has_program;

    if !has_program("chromium") {
        return;
    }
    let scratch = with_inputs();
    scratch.write("in.txt", "**.\n**.\n").run("count in.txt --tiles out").bytes();
    let served = Served::start(&scratch, "in.txt");
    let tiles = format!("file://{}", scratch.path("out/index.html").display());
    let mut browser = Browser::start();

    for page in [&tiles, &served.url] {
        for (address, readout) in [
            ("#x=1&y=0&zoom=32", "column 1, row 0: 3 · mine"),
            ("#x=1&y=0&zoom=32&cell=2,1", "column 2, row 1: 2"),
        ] {
            browser.open(&format!("{page}{address}"));
            browser.expect(READOUT, readout);
            browser.expect("location.hash", address);
        }
    }

    let controls = "radius=2&shape=diamond&reduce=max&colormap=grey&scale=log&range=1:9";
    browser.open(&format!("{}#x=2&y=0&zoom=32&{controls}", served.url));
    browser.expect(READOUT, "column 2, row 0: 3");
    let values = "['radius', 'shape', 'reduce', 'colormap', 'scale', 'low', 'high']
        .map((name) => document.querySelector(`[name=${name}]`).value).join(' ')";
    browser.expect(values, "2 diamond max grey log 1 9");
    browser.open(&format!("{}#x=1&y=0&zoom=32&job=squares", served.url));
    browser.expect(READOUT, "column 1, row 0: 1 · point");
}
