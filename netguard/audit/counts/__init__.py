"""Counting a log's records. It lies below the reports, so that a writer can count a segment as it closes.

`lines` reads blocks of text. It learns their `layouts`, `cuts` the `varying` values out of each line, and looks up the
rest among the `kinds` that it has seen, which stand for `events`. `counting` adds those up in a `tally`, and `chunks`
and `rollups` keep the sums on disk.
"""
