"""Reading other people's track files, and fitting them to the car."""
