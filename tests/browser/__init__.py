"""A package, so that Playwright's event loop ends before the other tests begin."""
