"""Counting a log's records. It lies below the reports, so that a writer can count a segment as it closes.

`lines` reads blocks of text into `events`; `tally` adds those up; `chunks` and `rollups` keep the sums on disk.
"""
