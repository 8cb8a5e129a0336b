"""What a car observes, what it can do, where it starts and how far it has come."""
