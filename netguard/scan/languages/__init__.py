"""One front end per language. Each offers `scan_source(scan, source, invocation)`, which returns its output."""
