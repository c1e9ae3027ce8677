import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import Circle

import markov_cpsi as mc


def texts(ax):
    return [text.get_text() for text in ax.texts]


def test_the_matrix_shows_each_estimate_with_its_interval():
    ax = Figure().add_subplot()
    assert mc.fit_chain("aaa", states="ab").plot(ax) is ax
    assert texts(ax) == ["1", "0.16–1", "0", "0–0.84", "no data", "no data"]


def test_a_large_fit_shows_its_busiest_rows_and_says_so():
    path = np.append(np.tile(np.arange(6000), 2), [5999] * 50)
    ax = mc.fit_chain(path).plot()
    assert "busiest 60 of 6,000" in ax.get_title()
    assert ax.get_yticklabels()[-1].get_text() == "5999"


@pytest.mark.parametrize("order", [0, 2])
def test_any_order_is_drawn(order):
    fit = mc.fit_chain("aabbabaa", order=order)
    assert np.array_equal(fit.plot().images[0].get_array(), fit.transition_matrix)


def test_the_diagram_has_an_arrow_for_each_step_above_the_threshold():
    chain = mc.MarkovChain([[0.999, 0.001], [0, 1]])
    assert texts(chain.plot_diagram())[:3] == ["0.999", "0.001", "1"]
    assert len(chain.plot_diagram(min_probability=0.01).lines) == 2
    assert len(mc.MarkovChain([[1]]).plot_diagram().lines) == 1
    with pytest.raises(ValueError, match=r"\.plot\(\)"):
        mc.MarkovChain(np.eye(31)).plot_diagram()


def test_labels_are_not_read_as_mathematics():
    fit = mc.fit_chain([r"$\bad$", "$5-$9", r"$\bad$"])
    for ax in (fit.plot(), fit.plot_diagram(), fit.chain.plot()):
        ax.figure.canvas.draw()
        assert r"\$5-\$9" in texts(ax) + [label.get_text() for label in ax.get_xticklabels()]


@pytest.mark.parametrize("n_states", [3, 6, 9, 12, 20, 30])
def test_no_arrow_passes_behind_a_state(n_states):
    skip_one = np.roll(np.eye(n_states), 2, axis=1)
    chain = mc.MarkovChain((skip_one + skip_one.T) / 2)
    ax = chain.plot_diagram(Figure().add_subplot())
    points = np.vstack([line.get_xydata() for line in ax.lines])
    for state in (patch for patch in ax.patches if isinstance(patch, Circle)):
        assert np.hypot(*(points - state.center).T).min() >= state.radius


def test_a_narrow_interval_keeps_enough_digits_and_long_names_stay_whole():
    names = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    ax = mc.fit_chain(mc.TransitionCounts(500 + 47_500 * np.eye(5), names)).plot()
    assert texts(ax)[2:4] == ["0.0100", "0.0091–0.0109"]
    ax.figure.canvas.draw()
    labels = ax.get_xticklabels()
    assert [label.get_text().replace("\n", " ") for label in labels] == names
    for group in (labels, ax.texts):
        boxes = [text.get_window_extent() for text in group]
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.parametrize("n_states", [6, 8])
def test_a_dense_diagram_numbers_its_main_steps(n_states):
    P = np.random.default_rng(0).dirichlet(np.ones(n_states), n_states)
    ax = mc.MarkovChain(P).plot_diagram()
    assert len(ax.lines) == n_states**2
    assert {f"{p:.2f}" for p in [*P.max(axis=1), *P[P > 0.2]]} <= set(texts(ax))


def test_paths_are_drawn_sorted_by_weight_and_with_their_gaps():
    fit = mc.fit_chain([["$b$", None, "_a"], ["_a", "$b$"]], ["_a", "$b$"], weights=[1, 2])
    ax = fit.plot_paths(Figure().add_subplot())
    assert ax.images[0].get_array().filled(-1).tolist() == [[0, 1, -1], [0, 1, -1], [1, -1, 0]]
    assert [text.get_text() for text in ax.get_legend().texts] == ["_a", r"\$b\$"]


def test_many_states_and_times_are_drawn_in_part_and_say_so():
    fit = mc.fit_chain(np.tile(np.arange(30), 200))
    assert fit.plot_paths().get_title() == "2,000 of 6,000 times"
    assert "commonest 9 of 30" in fit.plot_shares().get_title()


def test_the_shares_drawn_are_those_of_the_table():
    fit = mc.fit_chain(np.random.default_rng(0).integers(3, size=(40, 6)))
    drawn = [line.get_ydata() for line in fit.plot_shares().lines]
    assert np.allclose(drawn, fit.shares().T)
