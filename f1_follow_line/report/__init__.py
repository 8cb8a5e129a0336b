"""Tables, plots, video and the page."""
