# SPDX-License-Identifier: Apache-2.0
"""The driver of the GPU bundle, which docs/internals/gpu-check.md describes.

The driver needs only the standard library, and never starts CUDA itself: all work runs in child processes. Only
`worker`, which is such a child, imports NumPy and cudaseg.
"""
