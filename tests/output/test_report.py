"""The report in a real browser, and its figures as Matplotlib lays them out."""

import csv
import shutil
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from playwright.sync_api import sync_playwright
from samples import three_wells

import slowmodes as sm
from slowmodes.output import names, report

HOSTILE = ["<script>document.title='ran'</script>", "=1+1", r"$\oops$"]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    path, frames = (
        tmp_path_factory.mktemp("input") / "<img src=x onerror=document.title='ran'>.csv",
        three_wells()[0],
    )
    noise = np.random.default_rng(3).normal(size=len(frames))
    np.savetxt(path, np.column_stack([frames, noise]), delimiter=",", header=",".join(HOSTILE), comments="")
    return sm.analyze(sm.read(path, dt="10 ps"))


@pytest.fixture(scope="module")
def folder(result, tmp_path_factory):
    sm.write_results(result, folder := tmp_path_factory.mktemp("results"), command="<script>1</script>")
    return folder


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page(folder, result, width):
    if not (
        browser := shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    ):
        pytest.skip("no Chromium is on the PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=browser, args=["--disable-background-networking"]
        )
        page, requests = chromium.new_page(viewport={"width": width, "height": 800}, offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "report.html").as_uri())
        assert [url[:5] for url in requests if not url.startswith("data:")] == ["file:"]
        assert (page.title(), page.locator("script").count()) == ("Slow processes · slowmodes", 0)
        assert HOSTILE[0] in page.inner_text("body")
        assert page.inner_text("h1").startswith("3 states")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        loaded = page.locator("img").evaluate_all("all => all.map(i => i.naturalWidth > 0 && i.width > 300)")
        assert loaded == [True] * len(report.figures(result))
        boxes = [each.bounding_box() for each in page.locator("figure, .scroll, .note, h2").all()]
        for a, b in combinations(boxes, 2):
            apart = (
                p[at] + p[size] <= q[at] + 1
                for p, q in ((a, b), (b, a))
                for at, size in (("x", "width"), ("y", "height"))
            )
            assert any(apart)
        swatches = page.locator("td i").evaluate_all("all => all.map(i => i.getAttribute('style'))")
        assert swatches == [f"background: {sm.plots.state_color(k)}" for k in range(3)]


def test_figures_have_labels_one_colour_a_state_and_no_overlap(result):
    assert set(report.figures(result)) == set(names.FIGURES) - {"residues"}
    for name, plot in report.figures(result).items():
        figure = report.draw(plot, result)
        drawn, real = [], Text.draw
        with pytest.MonkeyPatch.context() as patch:
            FigureCanvasAgg(figure).draw()
            patch.setattr(
                Text,
                "draw",
                lambda text, renderer, drawn=drawn, real=real: (drawn.append(text), real(text, renderer)),
            )
            figure.canvas.draw()
        boxes = [
            text.get_window_extent()
            for text in dict.fromkeys(drawn)
            if text.get_text() and text.get_visible()
        ]
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2)), name
        assert all(figure.bbox.padded(1).contains(*corner) for box in boxes for corner in box.corners()), name
        ax = figure.axes[0]
        assert name == "network" or (ax.get_xlabel() and (ax.get_ylabel() or name == "features")), name
        for label in (ax.get_xlabel(), ax.get_ylabel()):
            assert not any(word in label for word in ("time", "lag")) or label.endswith("s)"), name
        if (legend := ax.get_legend()) and legend.get_title().get_text() == "state":
            assert [to_hex(line.get_color()) for line in legend.get_lines()] == list(
                map(sm.plots.state_color, range(3))
            )


def test_names_stay_text_in_tables(folder):
    with (folder / "tables" / "features.csv").open() as file:
        assert [row[0] for row in csv.reader(file)][1:] == [HOSTILE[0], "'=1+1", HOSTILE[2]]


def test_plots_take_a_model_and_an_axis():
    frames, ax = three_wells()[0], Figure().add_subplot()
    assert sm.plots.free_energy(sm.MSM(1, 10).fit(frames), frames, ax=ax) is ax
    image = ax.images[0]
    row, column = np.unravel_index(image.get_array().argmin(), image.get_array().shape)
    left, right, bottom, top = image.get_extent()
    size = len(image.get_array())
    deepest = [left + (right - left) * (column + 0.5) / size, bottom + (top - bottom) * (row + 0.5) / size]
    np.testing.assert_allclose(deepest, [0, 0], atol=0.2)
    scan = sm.implied_timescales(sm.TICA(), frames, [1, 2, 4])
    assert len(sm.plots.implied_timescales(scan, ax=Figure().add_subplot()).lines) == 2
