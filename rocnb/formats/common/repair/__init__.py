"""What is wrong with a file's records: some are lost, some repeat, and some cannot be true."""
