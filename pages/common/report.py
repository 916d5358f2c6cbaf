"""A comparison as one HTML file that needs no network."""

from collections.abc import Mapping
from html import escape

import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from pages.common.charts import comparison as charts
from pages.common.widgets import CHART_CONFIG
from recsys.evaluation.backtest import Backtest
from recsys.evaluation.bootstrap import PAIRED
from recsys.evaluation.definitions import METRICS, formatted
from recsys.evaluation.folds import fold_summary
from recsys.service.reproduction import reproduction
from recsys.service.run_comparison import RunComparison
from recsys.service.samples import SAMPLES

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2633 }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; display: block; overflow-x: auto; border: 0 }
th, td { padding: .3rem .6rem; text-align: right; border: 0; border-bottom: 1px solid #dde1e8 }
th:first-child { text-align: left }
pre { background: #f3f5f9; padding: .8rem; overflow-x: auto }
dt { font-weight: 600 }
.verdict { background: #edf2ff; padding: .8rem 1rem; border-radius: .5rem }
"""
BACKTEST_METHOD = "For each window, every model is trained again on what came before it."
_METHOD = (
    "Each model was fitted on the whole training part, and scored once on the test part. Validation data, "
    "where a run used any, was cut from the training part. Lists rank the whole catalogue."
)


def folds_table(folds: pd.DataFrame) -> pd.DataFrame:
    summary = fold_summary(folds)
    cells = {
        METRICS[name].title: [
            f"{mean:.3f} ± {spread:.3f}" if mean >= 0 else ""
            for mean, spread in summary[[name, f"{name}_std"]].to_numpy()
        ]
        for name in ("ndcg", "rmse")
        if name in summary
    }
    return pd.DataFrame(cells, summary.index.rename(None))


def html_report(compared: RunComparison, colours: Mapping[str, str]) -> str:
    store, comparison, deciding = compared.store, compared.comparison, compared.deciding
    ratings, title = store.ratings, escape(f"Model comparison: {store.name}")
    answer, *details = deciding.verdict
    findings = _list([*details, *comparison.findings])
    leaderboards = _drawn(charts.leaderboards(deciding.evidence, colours))
    data = [
        f"{repr(ratings)[1:-1]}; {ratings.density:.2%} of all pairs.",
        *(note.text for note in ratings.notes),
    ]
    sections = {
        "Verdict": f'<p class="verdict">{escape(answer)}</p>{findings}{leaderboards}',
        **_retest(compared.retest, colours),
        "Results" if deciding is comparison else "Results of the last window": formatted(
            comparison.table
        ).to_html()
        + _drawn(charts.trade_offs(comparison, colours)),
        "Data": _list([*data, SAMPLES[store.dataset.id].about] if store.is_sample else data),
        "Split and method": _list([comparison.method, _METHOD, PAIRED]),
        "Settings, and how to reproduce each run": "".join(
            f"<h3>{escape(label)}</h3><p>{comparison.outcomes[label].stopping}</p>"
            f"<pre>{escape(reproduction(store, comparison, label))}</pre>"
            for label in comparison.table.index
        ),
        "Metrics": "<dl>"
        + "".join(f"<dt>{each.title}</dt><dd>{escape(each.meaning)}</dd>" for each in METRICS.values())
        + "</dl>",
    }
    body = "".join(f"<h2>{heading}</h2>{content}" for heading, content in sections.items() if content)
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>'
    head += f"<script>{get_plotlyjs()}</script>"
    return (
        "<!doctype html><html "
        f'lang="en"><head>{head}<style>{_STYLE}</style></head><body><h1>{title}</h1>{body}</body></html>'
    )


def _retest(found: Backtest | pd.DataFrame | None, colours: Mapping[str, str]) -> dict[str, str]:
    if isinstance(found, Backtest):
        table = found.by_window().to_html(float_format="{:.3f}".format)
        drawn = _drawn(charts.by_window(found, colours))
        return {"Backtest": f"<p>{BACKTEST_METHOD}</p>{drawn}<p>NDCG@10:</p>{table}"}
    if found is None:
        return {}
    about = f"<p>Mean ± standard deviation over {found['fold'].max()} folds.</p>"
    return {"Cross-validation": about + folds_table(found).to_html()}


def _drawn(figures: list[go.Figure]) -> str:
    config = CHART_CONFIG | {"displayModeBar": False}
    return "".join(
        figure.update_layout(template="plotly_white").to_html(
            full_html=False, include_plotlyjs=False, config=config
        )
        for figure in figures
    )


def _list(texts: list[str]) -> str:
    return "<ul>" + "".join(f"<li>{escape(text)}</li>" for text in texts) + "</ul>"
