"""One reader of tables, and its views. docs/guides/files.md has the rules.

A file becomes bytes and text in `source`, and a `Table` of texts in `reader`. `counts`,
`observations`, `logs`, `channel`, `problems` and `draws` are views of that table.
"""
