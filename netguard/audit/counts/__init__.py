"""Counting a log's records. It lies below the reports, so that a writer can count a segment as it closes.

`reader` takes blocks of text. It learns their `layouts`, and `cuts` each line into its `varying` values and a form.
From those, `kinds` finds the numbers of the two `halves` of its event, and only the `lines` that do not fit are parsed.
`counting` adds the `events` up in the `table` of a `tally`, and `chunks` and `rollups` keep the sums on disk.
"""
