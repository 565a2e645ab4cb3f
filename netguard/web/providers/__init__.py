"""The APIs that netguard can search and scrape through, one module each."""
