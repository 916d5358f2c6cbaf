"""Made-up ratings, and ways to save them."""

import io
import random
import zipfile

import openpyxl
import pandas as pd

from recsys.data.reading import read

PEOPLE = ["Ana", "Björn", "Chloé", "Dev", "Eli", "Fay", "Gus", "Hana"]
FILMS = ["Amélie", "Heat", "Up", "Léon", "The Matrix", "Toy Story"]


def made_up(users=range(1, 41), items=range(1, 31), values=(1, 2, 3, 4, 4, 5), share=0.5, seed=0):
    """Rows of (user, item, value) in which every user and every item occurs."""
    rng = random.Random(seed)
    users, items = list(users), list(items)
    return [
        (str(user), str(item), rng.choice(values))
        for row, user in enumerate(users)
        for column, item in enumerate(items)
        if column == row % len(items) or row == column % len(users) or rng.random() < share
    ]


ROWS = made_up()
NAMED = made_up(PEOPLE, FILMS, share=0.7)


def lines(form, rows=ROWS, header=None):
    """A line for each row: {u}, {i} and {v} are its cells, {n} its number and {t} a time in seconds."""
    body = [form.format(u=u, i=i, v=v, n=n, t=978_300_000 + 977 * n) for n, (u, i, v) in enumerate(rows)]
    return "\n".join(body if header is None else [header, *body]) + "\n"


def grid(rows, gap=""):
    """The users, the items, and a list of cells for each user."""
    users, items = (list(dict.fromkeys(row[at] for row in rows)) for at in (0, 1))
    values = {(user, item): value for user, item, value in rows}
    return users, items, [[values.get((user, item), gap) for item in items] for user in users]


def joined(table, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in table)


def file(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def workbook(sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    book.save(content)
    return content.getvalue()


def reading(content, **options):
    return read(content if isinstance(content, pd.DataFrame) else file(content), **options)


def rows_of(found):
    frame = found.ratings.to_frame()
    values = [None if pd.isna(value) else value for value in frame["value"]]
    return list(zip(frame["user"], frame["item"], values, strict=True))


def notes_of(found):
    return "\n".join(map(str, found.ratings.notes))
