"""A page as text, as HTML and as the front end's data."""
