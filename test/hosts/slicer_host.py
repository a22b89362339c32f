# SPDX-License-Identifier: Apache-2.0
"""Runs the modules in 3D Slicer's own scene and CLI logic, which trame-slicer provides without Qt."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np
import slicer
import slicer_core
from program import BIN
from trame_slicer.core import SlicerApp
from vtkmodules.util import numpy_support
from vtkmodules.vtkCommonDataModel import vtkImageData

MODULES = BIN.parent / "lib/cudaseg/cli-modules"
LIBRARIES = Path(slicer_core.__file__).parent


def _describe(logic, program):
    """Gives the logic a module's XML, as Slicer's Qt code does. Python has no binding of that, so this calls C++."""
    parser = ctypes.CDLL(str(LIBRARIES / "third_party.libs/libModuleDescriptionParser.so"))
    base = ctypes.CDLL(str(LIBRARIES / "libvtkSlicerBaseLogic.so"))

    def room():
        """More than any of the objects needs, and aligned for all of them."""
        return (ctypes.c_longdouble * 1024)()

    def string(text):
        """A std::string of libstdc++'s old ABI, which these libraries use."""
        made = room()
        parser._ZNSsC1EPKcRKSaIcE(made, text, room())
        return made

    description, xml = room(), subprocess.check_output([program, "--xml"])
    parser._ZN17ModuleDescriptionC1Ev(description)
    assert parser._ZN23ModuleDescriptionParser5ParseERKSsR17ModuleDescription(room(), string(xml), description) == 0
    parser._ZN17ModuleDescription7SetTypeERKSs(description, string(b"CommandLineModule"))
    parser._ZN17ModuleDescription9SetTargetERKSs(description, string(bytes(program)))
    address = ctypes.c_void_p(int(logic.GetAddressAsString("vtkObjectBase").removeprefix("Addr="), 16))
    base._ZN23vtkSlicerCLIModuleLogic27SetDefaultModuleDescriptionERK17ModuleDescription(address, description)


class Slicer:
    def __init__(self, temporary_folder):
        self._app = SlicerApp()
        self.scene, self._logic = self._app.scene, self._app.app_logic
        self._logic.SetTemporaryPath(str(temporary_folder))
        self._logic.CreateProcessingThread()  # Without it, outputs are not read back.
        self.scene.RegisterNodeClass(slicer.vtkMRMLCommandLineModuleNode())

    def close(self):
        self._logic.TerminateProcessingThread()

    def node(self, kind):
        return self.scene.AddNewNodeByClass(f"vtkMRML{kind}Node")

    def volume(self, values, spacing=(1, 1, 1), kind="ScalarVolume"):
        """`values` has the axes z, y and x, and for a VectorVolume also its bands."""
        image = vtkImageData()
        image.SetDimensions(values.shape[2::-1])
        flat = values.reshape(np.prod(values.shape[:3]), -1)
        image.GetPointData().SetScalars(numpy_support.numpy_to_vtk(flat, deep=True))
        node = self.node(kind)
        node.SetAndObserveImageData(image)
        node.SetSpacing(spacing)
        return node

    def apply(self, command, **parameters):
        """What the Apply button does. `parameters` are nodes, texts or numbers. Returns the module's node."""
        logic = slicer.vtkSlicerCLIModuleLogic()
        logic.SetMRMLScene(self.scene)
        logic.SetMRMLApplicationLogic(self._logic)
        _describe(logic, MODULES / f"CudaSeg{command.title()}")
        node = logic.CreateNodeInScene()
        for name, value in parameters.items():
            assert node.SetParameterAsString(name, value.GetID() if hasattr(value, "GetID") else str(value)), name
        logic.ApplyAndWait(node, False)
        self._logic.ProcessModified()
        return node

    def run(self, command, **parameters):
        """Applies a module that must succeed. Returns its new label map and the module's node."""
        labels = parameters.pop("output", None) or self.node("LabelMapVolume")
        module = self.apply(command, output=labels, **parameters)
        assert (module.GetStatusString(), module.GetErrorText()) == ("Completed", "")
        return labels, module


def array_of(image):
    """The values of a volume node or a vtkImageData, with the axes z, y and x, and any bands."""
    image = image.GetImageData() if hasattr(image, "GetImageData") else image
    values = numpy_support.vtk_to_numpy(image.GetPointData().GetScalars())
    return values.reshape(*image.GetDimensions()[::-1], *values.shape[1:])


def columns_of(node):
    """A table node's columns by name. Those of numbers are arrays, and those of text are lists."""
    table = node.GetTable()
    columns = [table.GetColumn(i) for i in range(table.GetNumberOfColumns())]
    return {
        column.GetName(): numpy_support.vtk_to_numpy(column)
        if column.IsNumeric()
        else [column.GetValue(row) for row in range(table.GetNumberOfRows())]
        for column in columns
    }
