"""What version control holds, read from git's own files, as the scanner starts no program."""
