"""Errors whose message is all that the user needs: commands print them without a traceback."""


class F1Error(Exception):
    """Something that the user can put right."""


class SettingsError(F1Error, ValueError):
    """An unknown setting, or a value that cannot be used."""


class IgnoredSettingError(SettingsError):
    """A setting that was asked for, and would have no effect."""

    name: str


class TrackError(F1Error, ValueError):
    """A track that cannot be found, read or driven."""


class ActionError(F1Error, ValueError):
    """A policy's answer that is no action."""


class CheckpointError(F1Error):
    """A checkpoint or run folder that cannot be found, read or written."""


class SimulatorError(F1Error):
    """A simulator that is missing, has died or does not answer."""


class DivergedError(F1Error):
    """Learning has produced NaN or infinity."""
