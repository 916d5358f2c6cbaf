"""The `recsys` command: its arguments, what they ask for, and its errors."""

import os
import shlex
import signal
import sys
from contextlib import ExitStack
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
import typer

import recsys
from recsys import terminal
from recsys.data.reading import Limits
from recsys.data.reading.id_lists import read_id_list
from recsys.data.reading.meaning.options import options_as_text, options_from_text
from recsys.data.splitting import Method
from recsys.data.wording import counted, distinct
from recsys.evaluation.definitions import formatted
from recsys.evaluation.folds import fold_summary
from recsys.models.specs import from_spec
from recsys.recommending.rules import Rules
from recsys.recommending.tables import FORMATS, STANDARD_OUTPUT, Format, check_rows, format_for
from recsys.search.auto import Effort
from recsys.service import launcher
from recsys.storage import archive
from recsys.storage.dataset_store import DatasetStore

cli = typer.Typer(
    help="From a ratings file to recommendations.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def option(help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, **more)


_MODEL_HELP = f"auto, or one of {', '.join(recsys.MODELS)}; settings follow commas, as in als,factors=32."
ReadOptions = Annotated[
    list[str] | None,
    option(
        "Correct a guess about the file, as in user=CustomerID or kind=interactions. Repeatable.", "--read"
    ),
]
Names = Annotated[Path | None, option("A file of item names and categories.")]
EffortOption = Annotated[Effort, option("How long Auto searches.")]
Seed = Annotated[int, option("Fixes the random choices of the split, of Auto and of each model.")]
Cluster = Annotated[str | None, option("A Dask scheduler to run trials and folds on.", metavar="ADDRESS")]


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        print(f"Recsys Lab {metadata.version('recsys-lab')}")
        raise typer.Exit


@cli.callback()
def _program(
    version: Annotated[
        bool, option("Show the version.", "--version", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    # As an exception, so that files that are half written are cleared away.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


@cli.command()
def app(
    files: Annotated[list[Path] | None, typer.Argument(help="Ratings files to open as one data set.")] = None,
    names: Names = None,
    read: ReadOptions = None,
    port: Annotated[int | None, option("The port on 127.0.0.1. Default: 8501 or the next free one.")] = None,
    browser: Annotated[bool, option("Open a browser.")] = True,
) -> None:
    """Open the dashboard on this machine. Data sets and runs are kept in your data folder."""
    if files:
        store = DatasetStore.local()
        with ExitStack() as stack:
            opened = (stack.enter_context(file.open("rb")) for file in files)
            named = dict(zip(distinct(file.name for file in files), opened, strict=True))
            dataset = store.add(named, options_from_text(read or ()), Limits(), store.all())
        if names:
            with names.open("rb") as content:
                dataset.add_item_file(names.name, content, Limits())
    launcher.launch(port, browser)


@cli.command()
def compare(
    files: Annotated[list[Path], typer.Argument(help="Ratings files, read as one data set.")],
    model: Annotated[
        list[str] | None, option(f"Repeatable. {_MODEL_HELP} Default: every model that suits.")
    ] = None,
    split: Annotated[Method, option("What is held out. auto: the last days, if there are times.")] = "auto",
    test_size: Annotated[float, option("The share of the rows that is held out.")] = 0.2,
    date: Annotated[str, option("Hold out everything from this date on, as in 2024-06-30.")] = "",
    days: Annotated[int, option("How many days the test covers. Default: chosen from the data.")] = 0,
    repeats: Annotated[bool, option("Count items that a user had before as hits.", "--repeats")] = False,
    liked_above: Annotated[float | None, option("A hit is rated above this. Default: the mean.")] = None,
    folds: Annotated[
        int,
        option(
            "Also backtest on this many windows or, if the split is random, folds.", "--windows", "--folds"
        ),
    ] = 0,
    names: Names = None,
    read: ReadOptions = None,
    effort: EffortOption = "normal",
    seed: Seed = 0,
    cluster: Cluster = None,
) -> None:
    """Train models on one split, and say which is best."""
    rule = recsys.Split(method=split, test_size=test_size, seed=seed, date=date, days=days)
    models = [_model(spec, seed) for spec in model or () if spec.lower() != "auto"]
    ratings = terminal.with_names(terminal.read_ratings(files, read), names)
    experiment = recsys.Experiment(ratings, rule, repeats)
    experiment.evaluator_for(liked_above)
    if not model:
        models = terminal.suitable_models(experiment, seed)
    elif len(models) < len(model):
        models += terminal.search(experiment.train, effort, seed, cluster, repeats, experiment.rule).winners
    shared: dict[str, Any] = {"repeats": repeats, "liked_above": liked_above, "executor": cluster}
    with terminal.progress("Training") as show:
        comparison = recsys.compare(models, ratings, rule, on_progress=show, **shared)
    sections, verdict = [formatted(comparison.table).to_string(), comparison.method], comparison.verdict
    if folds:
        models = [each.model for each in comparison.outcomes.values()]
        with terminal.progress("Testing again") as show, terminal.optional("Testing again"):
            if experiment.rule.method == "random":
                table = recsys.cross_validate(
                    models, ratings, folds, seed, split=rule, on_progress=show, **shared
                )
                sections.append(f"{folds} folds:\n{_figures(fold_summary(table))}")
            else:
                found = recsys.backtest(models, ratings, rule, windows=folds, on_progress=show, **shared)
                sections.append(f"Backtest, NDCG@10 by window:\n{_figures(found.by_window())}")
                verdict = found.verdict
    print("\n".join([*verdict, *comparison.findings]), *sections, sep="\n\n")


@cli.command()
def recommend(
    files: Annotated[
        list[Path], typer.Argument(help="Ratings files, read as one data set; or a saved model.")
    ],
    output: Annotated[
        Path, option(f"A file ending in {', '.join(FORMATS)}; or - for standard output.", "--output", "-o")
    ] = Path(STANDARD_OUTPUT),
    format: Annotated[Format | None, option("Default: what the name ends in, or csv.")] = None,
    model: Annotated[
        str | None, option(f"{_MODEL_HELP} Or a saved model, to train again. Default: auto.")
    ] = None,
    lists: Annotated[
        Literal["users", "together", "similar"], option("Lists for users, or of related items.")
    ] = "users",
    item: Annotated[list[str] | None, option("Only this item's list. Repeatable.")] = None,
    basket: Annotated[bool, option("One list for all the --item together.", "--basket")] = False,
    n: Annotated[int, option("How many items on each list.", "--n", "-n", min=1)] = 10,
    reasons: Annotated[int, option("How many of the user's own items to give as reasons.", min=0)] = 3,
    category: Annotated[list[str] | None, option("List only items in this category. Repeatable.")] = None,
    allow: Annotated[Path | None, option("List only these items: a file with an id on each line.")] = None,
    block: Annotated[Path | None, option("Never list these items: a file with an id on each line.")] = None,
    repeats: Annotated[
        bool | None,
        option("Also list items that the user already has. Default: no, or as a model was saved."),
    ] = None,
    niche: Annotated[float, option("From -1 (familiar items) to 1 (niche items).")] = 0.0,
    save: Annotated[Path | None, option("Also save the trained model to this file.")] = None,
    names: Names = None,
    read: ReadOptions = None,
    effort: EffortOption = "normal",
    seed: Seed = 0,
    cluster: Cluster = None,
) -> None:
    """Write every user's top N, with names, scores and reasons, or every item's related items."""
    earlier_file = Path(model) if model and (Path(model).is_file() or model.endswith(".recsys")) else None
    sources = [*files, names, allow, block]
    _check_target(output, [*sources, earlier_file])
    _check_target(save, [*sources, output])  # a refit may replace the model that it starts from
    format = format_for(output, format)
    if (item or basket) and lists == "users":
        raise recsys.InputError(
            "--item and --basket are for lists of items. Add --lists together or --lists similar."
        )
    saved = recsys.load(files[0]) if len(files) == 1 and archive.is_archive(files[0]) else None
    if saved and model:
        raise recsys.InputError(
            f"{files[0].name} is a saved model. Leave out --model, or give a ratings file."
        )
    earlier = recsys.load(earlier_file) if earlier_file else None
    # What is bought together needs no model.
    spec = model or ("popularity" if lists == "together" and not save else "auto")
    chosen = None if earlier or spec.lower() == "auto" else _model(spec, seed)
    ratings = terminal.with_names(saved.ratings if saved else terminal.read_ratings(files, read), names)
    ratings = earlier.with_its_catalog(ratings) if earlier else ratings
    if repeats is None:
        repeats = any(each.repeats for each in (saved, earlier) if each)
    rules: dict[str, Any] = {"categories": category, "niche": niche}
    for rule, path in (("allow", allow), ("block", block)):
        rules |= {rule: read_id_list(path.read_bytes(), ratings.with_new_items.items).found} if path else {}
    Rules(**rules).qualifying(ratings)
    check_rows(format, n * len(ratings.users if lists == "users" else item or ratings.items))
    rater = None
    if saved:
        fitted = replace(saved, ratings=ratings)
    elif earlier:
        fitted = replace(earlier, repeats=repeats).refit(ratings)
    elif chosen:
        fitted = terminal.fit(chosen, ratings, repeats)
    else:
        found = terminal.search(ratings, effort, seed, cluster, repeats)
        fitted, rater = terminal.fit_winners(found, ratings, repeats)
    if save:
        fitted.save(save)
    with terminal.progress("Listing") as show:
        shared: dict[str, Any] = {"format": format, "on_progress": show, **rules}
        if lists == "users":
            short = recsys.export_lists(
                fitted, output, n, reasons=reasons, rater=rater, repeats=repeats, **shared
            )
        else:
            short = recsys.export_item_lists(fitted, output, lists, n, items=item, basket=basket, **shared)
    if lists == "users":
        ruled = Rules(repeats=repeats, **rules)
        terminal.say(ruled.shortfall(fitted.ratings, n, ruled.supply(fitted.ratings)) if short else "")
        terminal.say(f"Listed for {len(fitted.ratings.users):,} users with {fitted.model.code()}")
    elif short:
        terminal.say(f"{counted(short, 'list')} had fewer than {n} related items that pass the rules.")


@cli.command()
def serve(
    model: Annotated[Path, typer.Argument(help="A saved model. Replace the file to serve a newer one.")],
    host: Annotated[str, option("Any but a local address needs a key in RECSYS_API_KEY.")] = "127.0.0.1",
    port: Annotated[int, option("0 takes any free one.", min=0, max=65_535)] = 8000,
) -> None:
    """Answer requests for lists over HTTP. The routes are described at /docs."""
    from recsys.service.http import api

    api.serve(model, host, port, os.environ.get("RECSYS_API_KEY"))


def main() -> None:
    try:
        sys.exit(cli(standalone_mode=False))
    except recsys.UnclearError as error:
        flags = " ".join(f"--read {shlex.quote(pair)}" for pair in options_as_text(error.keywords))
        message = f"{' '.join(error.doubts)} Confirm that with {flags}, or correct it with --read."
    except recsys.RecsysError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    except MemoryError:
        message = "Out of memory. Use a part of the data, or a model with fewer factors."
    except typer.TyperException as error:
        message = error.format_message()
    except typer.Abort:
        message = "Stopped."
    sys.exit(f"Error: {' '.join(message.split())}" if len(sys.argv) > 1 else message)


def _check_target(target: Path | None, kept: list[Path | None]) -> None:
    """Refuse a bad output path before the work, so that none is wasted and no other file is overwritten."""
    if not target or str(target) == STANDARD_OUTPUT:
        return
    if target.is_dir() or not target.resolve().parent.is_dir():
        raise recsys.InputError(f"Can't write {target}. Give a file name in a folder that exists.")
    if target.resolve() in [other.resolve() for other in kept if other]:
        raise recsys.InputError(f"{target} would be overwritten. Write to another file.")


def _model(spec: str, seed: int) -> recsys.Model:
    model = from_spec(spec)
    return model if "seed=" in spec else model.with_settings(seed=seed)


def _figures(table: pd.DataFrame) -> str:
    return table.to_string(float_format="{:.4f}".format, na_rep="")
