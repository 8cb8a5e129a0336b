"""Driving laps, measuring them, and reporting them."""
