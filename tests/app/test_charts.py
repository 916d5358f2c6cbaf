import pandas as pd

from pages.common.charts.training import Curve, convergence


def test_a_logarithmic_loss_axis_writes_its_ticks_in_full():
    history = pd.DataFrame({"epoch": [1, 2], "training": [3.0, 0.15], "validation": None})
    axis = convergence([Curve("ALS", "red", history, False)])["loss"].layout.yaxis
    assert axis.type == "log" and {"0.2", "0.5", "2"} < set(axis.ticktext)
    assert [float(text) for text in axis.ticktext] == list(axis.tickvals)
