"""Files, processes, plug-ins and seeds: nothing here knows about cars."""
