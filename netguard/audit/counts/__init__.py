"""Counting a log's records. It lies below the reports, so that a writer can count a segment as it closes.

`lines` reads blocks of text into `events`, through `cuts` where it can. `counting` adds those up in a `tally`, and
`chunks` and `rollups` keep the sums on disk.
"""
