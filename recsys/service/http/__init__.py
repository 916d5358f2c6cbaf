"""A saved model's lists over HTTP."""
