"""Compare: which model is best, by how much, and how sure that is."""

import streamlit as st

from pages.common import address, session
from pages.common.charts import comparison as charts
from pages.common.delivery import download
from pages.common.frame import go_to, page, wait_for_runs
from pages.common.panels.choosing import auto_button
from pages.common.panels.folds import retest
from pages.common.report import html_report
from pages.common.text import plain
from pages.common.widgets import choice, colours_of, copyable, lazy_expander, side_by_side
from recsys.evaluation.bootstrap import PAIRED
from recsys.evaluation.definitions import METRICS, formatted
from recsys.service.reproduction import reproduction

with page("Compare", "Every run, tested on the same held-out data.") as workspace:
    runs, ratings = wait_for_runs(workspace), workspace.store.ratings
    colours, compared = colours_of(workspace.runs()), session.compare_runs(workspace, runs)
    comparison, deciding = compared.comparison, compared.deciding

    answer, *details = deciding.verdict
    (st.success if deciding.choice else st.info)(
        f"**{plain(answer)}**", icon=":material/verified:" if deciding.choice else None
    )
    st.markdown("\n".join(f"- {plain(each)}" for each in (*details, *comparison.findings)))
    side_by_side(dict(enumerate(charts.leaderboards(deciding.evidence, colours))))
    actions = st.container(horizontal=True)
    retest(workspace, compared, colours)

    st.subheader("All figures" if deciding is comparison else "All figures of the last window", anchor=False)
    table = formatted(comparison.table)
    helped = {
        each.title: st.column_config.TextColumn(help=each.meaning, alignment="right")
        for each in METRICS.values()
    }
    st.dataframe(table, column_config=helped, height="content")
    st.caption(plain(f"{comparison.method} {PAIRED}"))
    if ratings.kind == "ratings":
        levels = {level: f"Rated above {level}" for level in session.hit_levels(workspace)}
        levels |= {"": "Rated above the mean", "any": "Any item the user had"}
        choice("A hit is", levels, address.option("hit", levels), address.setter("hit"), width=260)
    side_by_side(
        {f"trade-off {k}": figure for k, figure in enumerate(charts.trade_offs(comparison, colours))}
    )

    if (script := lazy_expander("Reproduce a run in Python", "reproduce")).open:
        with script:
            label = st.selectbox("Run", comparison.table.index, width=360)
            copyable(code := reproduction(workspace.store, comparison, label), "Copy the code")
            download("Download the script", lambda file: file.write(f"{code}\n".encode()), "reproduce.py")

    with actions:
        download(
            "Download the report",
            lambda file: file.write(html_report(compared, colours).encode()),
            "report.html",
        )
        if (
            not workspace.read_only
            and not any(run.is_auto for run in workspace.runs())
            and auto_button(workspace)
        ):
            go_to("train")
