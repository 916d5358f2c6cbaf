"""Train: choose models, and watch them converge."""

from pages.common.frame import page
from pages.common.panels.choosing import chooser
from pages.common.panels.runs import live_runs

with page("Train", "Pick models, or let Auto pick. Training goes on when you leave this page.") as workspace:
    if not workspace.read_only:
        chooser(workspace)
    live_runs(workspace)
