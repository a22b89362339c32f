# SPDX-License-Identifier: Apache-2.0
"""Part of the generated modules of the filters that make labels."""

from typing import Any


def _default_to_wide_labels(template: Any) -> None:
    """Has `template.New` take the first instantiation for its input, which has uint64 labels.

    ITK prefers an output of the input's type, which would limit a uint16 image, and no other, to 65,535 labels.
    """

    def new(*args: Any, **kwargs: Any) -> Any:
        source: Any = args[0] if args else kwargs.get("Input", kwargs.get("input"))
        image = source.GetOutput() if hasattr(source, "GetOutput") else source
        for parameters in template:
            if parameters[0] is type(image):
                kwargs.setdefault("ttype", parameters)
                break
        return type(template).New(template, *args, **kwargs)

    new.__doc__ = type(template).New.__doc__
    template.New = new
