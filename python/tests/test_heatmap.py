import io
from xml.etree import ElementTree

import numpy as np
import pytest
from oracle import random_board
from PIL import Image

import bitsweep

BOARD = random_board(60, 90, (0, 1, 1, 9))


def test_a_file_holds_what_a_notebook_shows(tmp_path, backend):
    picture = bitsweep.heatmap(BOARD, backend=backend)
    assert bitsweep.heatmap(BOARD, tmp_path / "counts.png") is None
    assert (tmp_path / "counts.png").read_bytes() == picture.png == picture._repr_png_()
    assert len(repr(picture)) < 80


def test_the_plot_shows_the_counts():
    board = np.zeros((400, 400), bool)
    board[:, :100] = True
    png = bitsweep.heatmap(board, size=400, range=(0, 8)).png
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))
    middle = pixels[len(pixels) // 2]
    yellow, purple = (np.flatnonzero((middle == c).all(1)) for c in [(253, 231, 37), (68, 1, 84)])
    # Counts of 8 in columns 1 to 98, and of 0 from 101 on.
    assert (len(yellow), len(purple)) == (98, 299)
    assert yellow.max() < purple.min()


def test_each_option_changes_the_picture():
    choices = [
        {},
        {"of": "corners"},
        {"radius": 2},
        {"shape": "diamond"},
        {"edge": "wrap"},
        {"include_center": True},
        {"nodata": 9},
        {"fraction": True},
        {"percent": True},
        {"only_set": True},
        {"set": 9},
        {"set": ["1", "9"]},
        {"radius": [1, 2]},
        {"breaks": [2, 5]},
        {"bare": True},
        {"size": 300},
        {"size": 30},
        {"size": 30, "reduce": "max"},
        {"colormap": "magma"},
        {"range": (0, 100)},
        {"range": (None, 50)},
        {"range": (3, None)},
        {"scale": "log"},
        {"title": "Forest"},
        {"subtitle": "Forest"},
        {"subtitle": ""},
        {"label": "Forest"},
    ]
    assert len({bitsweep.heatmap(BOARD, **options) for options in choices}) == len(choices)


def test_an_svg_keeps_its_words_as_text(tmp_path):
    bitsweep.heatmap(BOARD, tmp_path / "counts.svg", title="<b> & c", label="trees")
    texts = [element.text for element in ElementTree.parse(tmp_path / "counts.svg").iter()]
    assert {"<b> & c", "trees"} <= set(texts)


def test_classes_take_names_and_colours(tmp_path):
    path = tmp_path / "classes.svg"
    names, colors = ["open, mostly", "dense"], ["#123456", "red"]
    bitsweep.heatmap(BOARD, path, breaks=[5], class_names=names, class_colors=colors)
    elements = list(ElementTree.parse(path).iter())
    assert set(names) <= {element.text for element in elements}
    assert {"#123456", "#ff0000"} <= {element.get("fill") for element in elements}


def test_a_path_may_be_text_and_its_case_is_free(tmp_path):
    bitsweep.heatmap(BOARD, str(tmp_path / "counts.SVG"))
    assert ElementTree.parse(tmp_path / "counts.SVG").getroot().tag.endswith("svg")


def test_an_error_keeps_a_users_text_whole(tmp_path):
    with pytest.raises(OSError, match="a; use --backend cpu"):
        bitsweep.heatmap(BOARD, tmp_path / "a; use --backend cpu" / "counts.png")


def test_far_flung_points_need_no_grid():
    points = [(0, 0), (0, 1), (1, 0), (1, 1), (10**15, 10**15)]
    assert Image.open(io.BytesIO(bitsweep.heatmap(points=points, of="corners").png)).format == "PNG"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"of": "cells"}, "choose from count, corners"),
        ({"of": "corners", "radius": 2}, 'only for of="count"'),
        ({"breaks": [5, 2]}, "breaks"),
        ({"size": 0}, "size must be 1 to 16,384"),
        ({"colormap": "jet"}, "unknown colormap"),
        ({"range": (3, 1)}, "the lower first"),
        ({"range": (0, 1), "scale": "log"}, "starts above 0"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        bitsweep.heatmap(BOARD, **options)


def test_an_unwritable_path_is_an_os_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="its folder does not exist"):
        bitsweep.heatmap(BOARD, tmp_path / "missing" / "counts.png")
