"""From a `Table` to `Ratings`: what each column is, and what becomes of each row."""
