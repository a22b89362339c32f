# SPDX-License-Identifier: Apache-2.0
"""The plugin in a real napari window. Each panel is opened as the Plugins menu opens it."""

import threading

import dask.array
import napari
import numpy as np
import pytest
import skimage.data
import tissue
from qtpy.QtCore import QEvent, Qt
from qtpy.QtWidgets import QApplication, QCheckBox, QComboBox, QDoubleSpinBox

import cudaseg
from cudaseg import _engine

PATIENCE = 120_000  # In milliseconds. It only ends a test that hangs.
COINS = skimage.data.coins()
STAINED = tissue.draw(80, 120, tissue.grid(80, 120))[0]
FILTERS = {
    "Watershed": (cudaseg.watershed, "Watershed", {"regions": 9}),
    "Region growing": (cudaseg.grow, "RegionGrowing", {"scale": 20, "shape": 0.3, "rule": "best-fit"}),
    "Nuclei": (cudaseg.nuclei, "Nuclei", {"mpp": 0.25}),
    "Ray tracing": (cudaseg.raytrace, "RayTracing", {"no_merge": True, "seed_spacing": 4}),
}
each_filter = pytest.mark.parametrize("title", [title for title in FILTERS if hasattr(_engine, FILTERS[title][1])])


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, "uint8")


@pytest.fixture(scope="module")
def window(qapp):
    viewer = napari.Viewer()
    viewer.window.resize(1280, 800)
    yield viewer
    viewer.close()


@pytest.fixture
def viewer(window):
    yield window
    close_panels(window)
    window.layers.clear()


def close_panels(viewer):
    for widget in list(viewer.window.dock_widgets.values()):
        viewer.window.remove_dock_widget(widget)
        widget.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


class User:
    """Works a panel's controls."""

    def __init__(self, viewer, qtbot, title):
        self.panel = viewer.window.add_plugin_dock_widget("itk-cudasegmentation", title)[1]
        self._qtbot = qtbot

    def control(self, name):
        return self.panel.form.controls[name].widget

    def set(self, **values):
        for name, value in values.items():
            widget = self.control(name)
            if isinstance(widget, QComboBox):
                widget.setCurrentIndex(widget.findText(getattr(value, "name", value)))
            elif isinstance(widget, QCheckBox):
                widget.setChecked(value)
            elif isinstance(widget, QDoubleSpinBox):
                widget.setValue(value)
            else:
                widget.setText(str(value))
                self._qtbot.keyClick(widget, Qt.Key.Key_Return)

    def wait(self):
        """Returns what the panel says in the end."""
        timer = getattr(self.panel, "update_timer", None)
        self._qtbot.waitUntil(lambda: not (self.panel.runner.is_busy or (timer and timer.isActive())), timeout=PATIENCE)
        return self.panel.status.text()

    def run(self, **values):
        self.set(**values)
        self.panel.start_button.click()
        return self.wait()


@pytest.fixture
def open_panel(viewer, qtbot):
    return lambda title="Watershed": User(viewer, qtbot, title)


class Gated:
    """A lazy image that records what is read. Outside the GUI's thread, reading waits until its gate is opened."""

    def __init__(self, values, is_open=True):
        self._values, self.shape, self.dtype = values, values.shape, values.dtype
        self.ndim, self.size = values.ndim, values.size
        self.gate, self.reads = threading.Event(), []
        if is_open:
            self.gate.set()

    def __getitem__(self, index):
        if threading.current_thread().name == "cudaseg":
            self.reads.append(index)
            assert self.gate.wait(PATIENCE / 1000)
        return self._values[index]

    def __setitem__(self, index, values):
        self._values[index] = values


@each_filter
def test_a_panel_gives_the_labels_and_the_table_of_the_function(viewer, open_panel, title):
    function, _, options = FILTERS[title]
    viewer.add_image(STAINED, name="tile")
    status = open_panel(title).run(**options)
    labels, table = function(STAINED, table=True, **options)
    layer = viewer.layers[f"tile {function.__name__}"]
    assert np.array_equal(layer.data, labels)
    assert status == f"{len(table['label'])} labels."
    assert list(layer.features) == ["index", *(name for name in table if name != "outline")]
    for name in list(layer.features)[1:]:
        np.testing.assert_array_equal(layer.features[name], table[name])
    last = np.argwhere(labels == labels.max())[0]
    assert f"label: {labels.max()}" in str(layer.get_status(last, world=True))


@each_filter
def test_every_option_has_a_control_that_starts_at_its_default(viewer, open_panel, qtbot, title):
    form = open_panel(title).panel.form
    own = {keyword.name for keyword in getattr(_engine, FILTERS[title][1])().keywords()}
    assert own - set(form.controls) == {"rgba"}
    assert form.values() == {"table": True}
    assert not [name for name, control in form.controls.items() if "`" in control.widget.toolTip()]
    qtbot.waitUntil(lambda: form.visibleRegion().boundingRect().width() == form.width(), timeout=PATIENCE)


def test_a_volume_keeps_its_place_and_is_measured_in_its_units(viewer, open_panel):
    volume = noise(4, 30, 3)  # Without napari's word for it, the last axis would pass for colour.
    image = viewer.add_image(volume, rgb=False, scale=(2, 0.5, 0.25), translate=(10, -5, 7), units="um")
    open_panel().run(regions=4)
    layer = viewer.layers[-1]
    labels, table = cudaseg.watershed(volume, regions=4, spacing=(2, 0.5, 0.25), table=True)
    assert np.array_equal(layer.data, labels)
    assert np.array_equal(layer.extent.world, image.extent.world)
    assert layer.units == image.units
    assert layer.features["volume"].sum() == pytest.approx(volume.size / 4)
    assert layer.features["centroid_x"].to_numpy() == pytest.approx(table["centroid_x"] + 7)
    assert layer.features["centroid_z"].to_numpy() == pytest.approx(table["centroid_z"] + 10)


def test_labels_follow_a_turned_and_mirrored_layer(viewer, open_panel):
    affine = [[2, 0, 3], [0, 2, 4], [0, 0, 1]]
    image = viewer.add_image(COINS, scale=(-1, 1), translate=(5, 6), rotate=30, affine=affine)
    open_panel().run(regions=5)
    layer = viewer.layers[-1]
    assert np.array_equal(layer.data, cudaseg.watershed(COINS, regions=5, spacing=(2, 2)))
    centre = np.argwhere(layer.data == 1).mean(axis=0)
    assert layer.data_to_world(centre) == pytest.approx(image.data_to_world(centre))
    assert layer.features.loc[0, ["centroid_y", "centroid_x"]].tolist() == pytest.approx(image.data_to_world(centre))


def test_a_time_series_is_read_only_at_the_time_that_is_shown(viewer, open_panel):
    values = noise(3, 6, 20, 30)
    series = Gated(values)
    image = viewer.add_image(series, scale=(5, 1, 1, 1), contrast_limits=(0, 255))
    viewer.dims.set_point(0, 10)
    open_panel().run(regions=3)
    layer = viewer.layers[-1]
    assert np.array_equal(layer.data, cudaseg.watershed(values[2], regions=3)[None])
    assert layer.data_to_world((0, 1, 2, 3)) == image.data_to_world((2, 1, 2, 3))
    assert {index[0] for index in series.reads} == {2}


def test_a_tracked_region_counts_once_for_all_its_frames(viewer, open_panel):
    viewer.add_image(np.stack([STAINED] * 3), name="video")
    status = open_panel("Ray tracing").run(track=True, no_merge=True, seed_spacing=4)
    layer = viewer.layers["video raytrace"]
    assert len(layer.features) == 3 * layer.data.max()
    assert status == f"{layer.data.max()} labels."


def test_the_slice_is_the_one_that_is_shown(viewer, open_panel):
    volume = noise(20, 25, 30)
    image = viewer.add_image(volume)
    viewer.dims.order = (1, 0, 2)
    viewer.dims.set_point(1, 7)
    user = open_panel()
    user.panel.image.extent.setCurrentText("the slice that is shown")
    user.run(regions=3)
    layer = viewer.layers[-1]
    assert np.array_equal(layer.data, cudaseg.watershed(volume[:, 7], regions=3)[:, None])
    assert layer.data_to_world((4, 0, 5)) == image.data_to_world((4, 7, 5))


def test_a_pyramid_is_segmented_at_the_chosen_resolution(viewer, open_panel):
    fine = STAINED.repeat(2, axis=0).repeat(2, axis=1)
    levels = [dask.array.from_array(level, chunks=50) for level in (fine, STAINED)]
    image = viewer.add_image(levels, multiscale=True, scale=(0.125, 0.125), units="um")
    user = open_panel("Nuclei")
    assert user.panel.image.resolution.currentText() == "160 × 240"
    user.panel.image.resolution.setCurrentText("80 × 120")
    for options in ({}, {"mpp": 0.125}):
        user.run(**options)
        layer = viewer.layers[-1]
        assert np.array_equal(layer.data, cudaseg.nuclei(STAINED, mpp=0.25))
        assert layer.data_to_world((-0.5, 119.5)) == pytest.approx(image.data_to_world((-0.5, 239.5)))
    assert len(viewer.layers) == 3


def test_a_slide_starts_at_a_resolution_that_fits_and_refuses_one_that_does_not(viewer, open_panel):
    levels = [dask.array.zeros((side, side), dtype="uint8", chunks=side // 4) for side in (2**21, 2**10, 2**9)]
    viewer.add_image(levels, multiscale=True, contrast_limits=(0, 255), visible=False)
    user = open_panel()
    assert user.panel.image.resolution.currentText() == "1024 × 1024"
    user.panel.image.resolution.setCurrentIndex(0)
    assert "choose a coarser resolution" in user.run()


def test_a_mask_of_fewer_axes_and_labels_as_the_image(viewer, open_panel):
    objects = np.stack([COINS > 120] * 2).astype("uint8")
    viewer.add_labels(objects)
    user = open_panel()
    half = viewer.add_labels((np.indices(COINS.shape)[1] < 200).astype("uint8"))
    half.name = "left half"
    user.panel.image.extent.setCurrentText("the slice that is shown")
    user.run(split_objects=True, mask=half)
    assert np.array_equal(viewer.layers[-1].data[0], cudaseg.watershed(objects[0], split_objects=True, mask=half.data))


@pytest.mark.parametrize(
    ("title", "options", "cause"),
    [
        ("Watershed", {"level": "1,5"}, '"Level" must be one number'),
        ("Watershed", {"fill_holes": True}, '"Fill holes" needs "Split objects"'),
        ("Watershed", {"mask": "<b>min_size"}, "'<b>min_size' does not lie on the pixels of 'coins'"),
        ("Nuclei", {}, "gives no pixel size"),
    ],
)
def test_an_error_names_its_cause_and_adds_no_layer(viewer, open_panel, title, options, cause):
    viewer.add_labels(np.ones(STAINED.shape[:2], "uint8"), name="<b>min_size", translate=(0, 1))
    viewer.add_image(STAINED, name="coins")
    user = open_panel(title)
    assert cause in user.run(**options)
    assert len(viewer.layers) == 2
    assert user.panel.start_button.isEnabled()


def test_a_panel_follows_the_layers(viewer, open_panel):
    user = open_panel()
    assert "there is no image" in user.run()
    viewer.add_points([[1, 2]])
    viewer.add_image(COINS)
    assert user.run(regions=2) == "2 labels."
    assert user.run(table=False) == "Done."


def test_a_run_leaves_the_viewer_free_and_can_be_cancelled(viewer, open_panel, qtbot):
    image = Gated(COINS, is_open=False)
    viewer.add_image(image, contrast_limits=(0, 255))
    user = open_panel()
    user.panel.start_button.click()
    qtbot.waitUntil(lambda: bool(image.reads), timeout=PATIENCE)
    assert not user.panel.start_button.isEnabled()
    user.panel.cancel_button.click()
    image.gate.set()
    assert (user.wait(), len(viewer.layers)) == ("Cancelled.", 1)
    assert user.run(regions=2) == "2 labels."
    assert user.panel.progress.value() == 100


def test_closing_a_panel_ends_its_run(viewer, open_panel, qtbot):
    image = Gated(COINS, is_open=False)
    viewer.add_image(image, contrast_limits=(0, 255))
    open_panel("Live watershed").panel.start_button.click()
    qtbot.waitUntil(lambda: bool(image.reads), timeout=PATIENCE)
    (thread,) = (thread for thread in threading.enumerate() if thread.name == "cudaseg")
    close_panels(viewer)
    image.gate.set()
    qtbot.waitUntil(lambda: not thread.is_alive(), timeout=PATIENCE)
    assert thread.result is None
    viewer.add_image(COINS)  # The closed panel must not hear of it.
    assert len(viewer.layers) == 2


def test_the_slider_relabels_one_layer_without_finding_the_basins_again(viewer, open_panel):
    image = Gated(COINS)
    viewer.add_image(image, contrast_limits=(0, 255))
    user = open_panel("Live watershed")
    user.run(table=False)
    layer, counts = viewer.layers[-1], []
    assert np.array_equal(layer.data, cudaseg.watershed(COINS))
    for position in (10, 100, 200, 300):
        image.reads.clear()
        user.panel.slider.setValue(position - 5)
        user.panel.slider.setValue(position)
        user.wait()
        assert np.array_equal(layer.data, cudaseg.watershed(COINS, level=float(user.control("level").text())))
        counts.append(layer.data.max())
        assert position == 10 or not image.reads
    assert counts == sorted(set(counts), reverse=True)
    assert counts[-1] == 1

    user.set(level=2, sigma=3, table=True)
    user.wait()
    assert np.array_equal(layer.data, cudaseg.watershed(COINS, level=2, sigma=3))
    assert len(layer.features) == layer.data.max()
    assert 100 < user.panel.slider.value() < 200
    assert len(viewer.layers) == 2


def test_scribbles_grow_as_they_are_painted_and_undone(viewer, open_panel):
    viewer.add_image(COINS, name="coins", scale=(2, 2), translate=(9, 9))
    user = open_panel("Live watershed")
    user.run(level=2)
    basins = viewer.layers["coins basins"]
    by_level = basins.data.copy()
    user.panel.scribble_button.click()
    scribbles = viewer.layers["coins scribbles"]
    user.wait()
    assert (viewer.layers.selection.active, scribbles.mode) == (scribbles, "paint")
    assert user.panel.slider.isEnabled()

    for label, point in ((1, (5, 5)), (7, (55, 45))):
        scribbles.paint(point, label)
        user.wait()
        assert np.array_equal(basins.data, cudaseg.watershed(COINS, markers=scribbles.data, spacing=(2, 2)))
    assert basins.features["index"].tolist() == [1, 7]
    assert not user.panel.slider.isEnabled()
    scribbles.undo()
    assert user.wait() == "1 label."
    scribbles.undo()
    user.wait()
    assert np.array_equal(basins.data, by_level)
    assert user.panel.slider.isEnabled()


def test_markers_that_are_not_in_memory_are_read_again_after_a_stroke(viewer, open_panel):
    viewer.add_image(COINS)
    user = open_panel("Live watershed")
    markers = viewer.add_labels(Gated(np.zeros(COINS.shape, "uint8")))
    markers.paint((5, 5), 1)
    assert user.run(markers=markers) == "1 label."
    markers.paint((55, 45), 2)
    assert user.wait() == "2 labels."


def test_the_live_panel_recovers_from_an_error_and_stops_with_its_layer(viewer, open_panel):
    viewer.add_image(COINS)
    user = open_panel("Live watershed")
    user.run(regions=3)
    user.set(invert=True)
    assert "does not change a gradient" in user.wait()
    user.set(invert=False)
    assert user.wait() == "3 labels."
    user.set(mask=viewer.layers[-1])
    assert "cannot be its own" in user.wait()
    viewer.layers.pop()
    user.set(regions=4)
    assert "Stopped" in user.wait()
    assert len(viewer.layers) == 1
