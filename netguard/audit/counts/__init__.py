"""Counting a log's records. It lies below the reports, so that a writer can count a segment as it closes.

`reader` takes blocks of text. It learns their `layouts`, `cuts` the `varying` values out of each line, and looks up the
rest among the `kinds` that it has seen, which stand for `events`. A new kind is found by its `forms`, and only the
`lines` that fit none are parsed. `counting` adds the kinds up in the `table` of a `tally`, and `chunks` and `rollups`
keep the sums on disk.
"""
