import base64
import re
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import mixed

import gbdt

NAMES = ["<script>", "$x^$", "年齢", '"><img src=x onerror=alert(1)>', "_a\x00\nb", "kind", "town"]
X, y = mixed(1500)
DATA = gbdt.Dataset(X, y, feature_name=NAMES, categorical_feature=[5, 6])
MODEL = gbdt.train({"num_leaves": 12}, DATA, 20, [DATA, gbdt.Dataset(*mixed(seed=1))], ["train", "_$x^$"])
RUN = gbdt.replay(MODEL, DATA)


def views():
    tree = RUN.tree(0)
    other = gbdt.replay(gbdt.train({"num_leaves": 12, "grow_policy": "levelwise"}, DATA, 1), DATA).tree(0)
    by_name = [
        (RUN.bins(name), tree.root.why(name), RUN.round(0).fit(name), tree.root.histogram(name)) for name in NAMES
    ]
    return [
        MODEL,
        DATA,
        RUN,
        RUN.round(0),
        tree,
        tree.top(3),
        tree.steps[3],
        tree.why_stopped(),
        tree.root,
        tree.root.math(),
        tree.root.candidates(),
        tree.root.why_not("$x^$", 0),
        RUN.prediction(0),
        RUN.diagnose(),
        gbdt.compare(tree, other),
        *(view for group in by_name for view in group),
    ]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = set()
        self.attributes = set()
        self.text = ""
        self.pictures = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= set(dict(attributes))
        if tag == "img":
            assert dict(attributes)["alt"]
            self.pictures.append(
                ElementTree.fromstring(
                    base64.b64decode(dict(attributes)["src"].removeprefix("data:image/svg+xml;base64,"))
                )
            )

    def handle_data(self, data):
        self.text += data


def test_html_has_only_what_an_untrusted_notebook_keeps_and_names_stay_text():
    pages = [Page(view._repr_html_()) for view in views()]
    assert set().union(*(page.tags for page in pages)) <= {
        "div",
        "table",
        "tr",
        "th",
        "td",
        "pre",
        "img",
        "details",
        "summary",
    }
    assert set().union(*(page.attributes for page in pages)) <= {"style", "class", "alt", "src", "colspan"}
    drawn = [element for page in pages for picture in page.pictures for element in picture.iter()]
    assert {element.tag.split("}")[1] for element in drawn} == {"svg", "rect", "text", "path", "polyline"}
    assert not any(re.search("nan|inf", value) for element in drawn for value in element.attrib.values())
    for name in NAMES[:4]:
        assert name in "".join(page.text for page in pages)
        assert name in [element.text for element in drawn]


def test_long_tables_are_shortened():
    assert max(str(view).count("\n") for view in views()) < 90
    assert "more rows" in str(RUN.tree(0).root.candidates())


@pytest.mark.filterwarnings("ignore:Glyph")
def test_plots_draw_names_as_they_are():
    plt = pytest.importorskip("matplotlib.pyplot")
    plots = [view.plot for view in views()[:23] if hasattr(view, "plot")]
    plots += [
        lambda ax=None: gbdt.plot_tree(
            MODEL, ax, show_info=["split_gain", "leaf_count", "data_percentage"], example_case=X[:1]
        ),
        lambda ax=None: gbdt.plot_importance(MODEL, ax, importance_type="gain"),
        lambda ax=None: gbdt.plot_metric(MODEL, ax=ax),
    ]
    texts = set()
    for i, plot in enumerate(plots):
        given = plt.subplots()[1] if i % 2 else None
        ax = plot(ax=given)
        ax.figure.canvas.draw()  # mathtext would fail on $x^$ here
        assert given in (None, ax)
        texts |= {text.get_text() for text in ax.findobj(plt.Text)}
        plt.close("all")
    assert {*NAMES[:3], "_$x^$"} <= texts


def test_the_plots_of_importance_and_history_hold_the_models_numbers():
    plt = pytest.importorskip("matplotlib.pyplot")
    assert [bar.get_width() for bar in gbdt.plot_importance(MODEL, max_num_features=2).patches] == sorted(
        MODEL.feature_importance()
    )[-2:]
    assert gbdt.plot_metric(MODEL).lines[0].get_ydata()[-1] == np.mean((MODEL.predict(X) - y) ** 2)
    plt.close("all")


def test_a_page_of_too_many_frames_is_refused(tmp_path):
    with pytest.raises(ValueError, match="frames in the page"):
        RUN.to_html(tmp_path / "page.html", [0] * 300)


@pytest.fixture
def browser_page():
    import os

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.fail("no Chromium") if os.environ.get("CI") else pytest.skip("needs Chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet).new_page()


def test_the_lecture_pages_controls(browser_page, tmp_path):
    page = browser_page
    requests = []
    errors = []
    RUN.to_html(tmp_path / "page.html", rounds=2)
    page.on("request", lambda request: requests.append(request.url[:5]))
    page.on("pageerror", errors.append), page.on("dialog", errors.append)
    page.goto((tmp_path / "page.html").as_uri())
    assert page.is_disabled("#previous")
    for action, caption in [
        ("#next", "Round 0: tree 0, step 0"),
        ("ArrowRight", "Round 0: tree 0, step 1"),
        ("ArrowLeft", "Round 0: tree 0, step 0"),
        ("ArrowDown", "Round 1: scores"),
        ("#previous", "Round 0: tree 0, finished"),
        ("ArrowUp", "Round 0: scores"),
        ("ArrowLeft", "Round 0: scores"),
        ("#next-round", "Round 1: scores"),
        ("#previous-round", "Round 0: scores"),
        ("#next", "Round 0: tree 0, step 0"),
    ]:
        page.click(action) if action[0] == "#" else page.keyboard.press(action)
        assert page.inner_text("#where").startswith(caption)
        assert page.locator("section:visible").count() == 1
    assert "<script> <= " in page.inner_text("section:visible")
    assert (errors, set(requests) - {"data:"}) == ([], {"file:"})


def test_no_text_in_a_picture_overlaps_or_is_cut_off(browser_page):
    script = """() => {
        const frame = document.querySelector("svg").getBoundingClientRect(), faults = [];
        const texts = [...document.querySelectorAll("text")].filter(t => t.textContent);
        const boxes = texts.map(t => [t.textContent, t.getBoundingClientRect()]);
        boxes.forEach(([text, a], i) => {
            if (a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom)
                faults.push(text);
            for (const [other, b] of boxes.slice(0, i))
                if (a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom)
                    faults.push(text + " on " + other);
        });
        return faults;
    }"""
    for view in views():
        if hasattr(view, "svg"):
            browser_page.set_content(view.svg())
            assert browser_page.evaluate(script) == [], type(view)
