"""Tables in; text, HTML, Altair charts and the front end's data out."""
