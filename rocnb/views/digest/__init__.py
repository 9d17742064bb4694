"""Results in a few kilobytes of JSON, for programs. schema.json describes them."""
