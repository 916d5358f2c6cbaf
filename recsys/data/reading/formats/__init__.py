"""From bytes to a `Table`, whatever its columns mean."""
