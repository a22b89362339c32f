# SPDX-License-Identifier: Apache-2.0
"""The panels that napari lists under Plugins > CudaSeg. They need the package's ``napari`` extra."""

from ._filter_panels import GrowPanel, NucleiPanel, RaytracePanel, WatershedPanel
from ._live_watershed import LiveWatershedPanel

__all__ = ["GrowPanel", "LiveWatershedPanel", "NucleiPanel", "RaytracePanel", "WatershedPanel"]
