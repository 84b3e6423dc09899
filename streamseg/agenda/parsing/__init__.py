"""Parses an agenda as people type or paste it. `parser` runs the stages, and knows nothing of `Agenda`.

`markup` gives plain lines, `markers` removes their bullets and numbers, and `preamble` drops what surrounds
the list. Then `table`, or `outline` and `drafts`, find the items, and `timing` their lengths.
Every pattern has bounded repeats or one way to match, so time is linear in the text.
"""
