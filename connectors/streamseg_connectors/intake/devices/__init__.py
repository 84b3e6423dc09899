"""Frames from the messages that devices publish, in whatever form their firmware chose."""

from streamseg_connectors.intake.devices.device_frames import DeviceFrames, seq_of
from streamseg_connectors.intake.devices.layout import Layout

__all__ = ["DeviceFrames", "Layout", "seq_of"]
