//! Figures as SVG, and the words on figures of both kinds.

use base64::prelude::{BASE64_STANDARD, Engine};
use quick_xml::events::Event;

use crate::common::{Run, Scratch};
use crate::grids::landscape;
use crate::picture::Picture;

/// What each `text` element says. The file must be well-formed, and hold only known elements.
fn texts(svg: &[u8]) -> Vec<String> {
    let mut reader = quick_xml::Reader::from_str(str::from_utf8(svg).unwrap());
    let mut texts = Vec::new();
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) if tag.starts_with("text ") => {
                let span = reader.read_to_end(tag.name()).unwrap();
                let raw = str::from_utf8(&svg[span.start as usize..span.end as usize]).unwrap();
                assert!(!raw.contains('<') && !raw.contains(char::is_control), "{raw}");
                texts.push(quick_xml::escape::unescape(raw).unwrap().into_owned());
            }
            Event::Start(tag) | Event::Empty(tag) => {
                let name = tag.split(' ').next().unwrap();
                assert!(["svg", "rect", "image", "circle", "path"].contains(&name), "{name}");
            }
            Event::Eof => return texts,
            _ => {}
        }
    }
}

#[test]
fn an_svg_has_the_pngs_size_and_plot_with_its_words_as_text() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", landscape(900, 600));
    let job = "count in.pgm --heatmap-size 300 --range 0:8";
    for file in ["a.png", "a.SVG"] {
        scratch.run(&format!("{job} --heatmap {file}")).bytes();
    }
    let png = Picture::open(scratch.path("a.png"));
    let svg = scratch.read("a.SVG");
    let words = texts(&svg);
    for text in ["Neighbour counts", "column", "row", "800", "set neighbours (mean)"] {
        assert!(words.iter().any(|word| word == text), "{text} in {words:?}");
    }
    let svg = String::from_utf8(svg).unwrap();
    assert!(svg.contains(&format!(r#"viewBox="0 0 {} {}""#, png.width, png.height)));
    let image: Vec<_> =
        svg.lines().rfind(|line| line.starts_with("<image")).unwrap().split(['"', ',']).collect();
    let [x, y] = [image[1], image[3]].map(|at| at.parse::<usize>().unwrap());
    let plot = Picture::decode(&BASE64_STANDARD.decode(image[image.len() - 2]).unwrap());
    assert!(plot == png.part(x..x + 300, y..y + 200));
}

#[test]
fn a_small_boards_digits_are_text() {
    let scratch = Scratch::new();
    scratch.pipe("count - --heatmap a.svg", "*..\n..*\n").bytes();
    assert!(texts(&scratch.read("a.svg")).join(" ").ends_with("mine 0 2 1 1 2 0"));
}

#[test]
fn set_cells_under_long_values_are_dots() {
    let scratch = Scratch::new();
    scratch.pipe("count - --fraction --heatmap a.svg", "*..\n..*\n").bytes();
    let svg = String::from_utf8(scratch.read("a.svg")).unwrap();
    assert!(svg.contains("2 set cells<") && !svg.contains("mine"), "{svg}");
    // Two in the plot and one in the legend, each with a rim and no spikes.
    assert_eq!([svg.matches("<circle").count(), svg.matches("stroke=").count()], [6, 0]);
}

#[test]
fn a_maps_figure_names_its_rule_and_has_its_own_coordinates() {
    let scratch = Scratch::new();
    let header = "ncols 4\nnrows 2\nxllcorner 500000\nyllcorner 4100000\ncellsize 30\n";
    scratch.write("in.asc", format!("{header}41 42 11 90\n43 11 11 11\n"));
    scratch.write("in.prj", "EPSG:32610");
    for (flags, cells) in [("", "with value 41–43"), ("--invert", "without value 41–43")] {
        scratch.run(&format!("count in.asc --set 41-43 {flags} --heatmap a.svg")).bytes();
        let words = texts(&scratch.read("a.svg")).join(" ");
        let title = format!("Number of cells {cells} in a box of radius 1 (30 m) in.asc");
        assert!(words.starts_with(&title), "{words}");
        for part in [" 500,100 easting (m) ", " 4,100,060 northing (m) 20 m "] {
            assert!(words.contains(part), "{part} in {words}");
        }
    }
}

#[test]
fn a_users_words_stay_text() {
    let scratch = Scratch::new();
    scratch.write("<b>&.txt", "*.\n");
    let mut command = scratch.command("count <b>&.txt --heatmap a.svg");
    command.args(["--title", "</text><script>\"]]>\u{1}&lt;", "--label", "-5\t%"]);
    assert_eq!(Run::of(command, "").stderr(), "");
    let words = texts(&scratch.read("a.svg"));
    assert_eq!(words[0], "</text><script>\"]]> &lt;");
    assert!(words[1].starts_with("<b>&.txt") && words.contains(&"-5 %".to_owned()), "{words:?}");
}

#[test]
fn a_character_that_the_font_lacks_gets_a_note() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "*.\n");
    for file in ["a.png", "a.svg"] {
        let note = scratch
            .run(&format!("count in.txt --heatmap {file} --title Lešé森 --label Ж林"))
            .stderr();
        assert!(
            note.contains(&format!("{file}: the figure's font cannot draw \"林森\";")),
            "{note}"
        );
    }
    assert_eq!(texts(&scratch.read("a.svg"))[0], "Lešé森");
}

#[test]
fn another_extension_is_refused() {
    let scratch = Scratch::new();
    scratch.pipe("count - --heatmap a.pdf", "*.\n").fails_with(&["a.pdf", "PNG or SVG"]);
    assert_eq!(scratch.names(), [""; 0]);
}
