"""The glass box. Nothing is recorded in training: each round is grown again, on demand, by the real grower.

`run` is the way in, and leads to `rounds`, `trees`, `steps` and `nodes`. Each answers with a view: plain data
that can describe itself as a few blocks of text, tables and pictures. `render` turns those into output.
"""
