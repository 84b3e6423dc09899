"""What an input is, on positive evidence. Files, pipes, brokers and `Feed` all ask here.

`messages` judges a JSON value, `lines` a line of text, and `headers` the names above a table. What none of
them recognises is refused, never guessed to be speech or motion.
"""
