# SPDX-License-Identifier: Apache-2.0
name: itk-cudasegmentation
display_name: CudaSeg
categories: [Segmentation, Measurement]
contributions:
  commands:
    - id: itk-cudasegmentation.watershed
      title: Watershed
      python_name: cudaseg.napari:WatershedPanel
    - id: itk-cudasegmentation.live_watershed
      title: Live watershed
      python_name: cudaseg.napari:LiveWatershedPanel
    - id: itk-cudasegmentation.grow
      title: Region growing
      python_name: cudaseg.napari:GrowPanel
    - id: itk-cudasegmentation.nuclei
      title: Nuclei
      python_name: cudaseg.napari:NucleiPanel
    - id: itk-cudasegmentation.raytrace
      title: Ray tracing
      python_name: cudaseg.napari:RaytracePanel
  widgets:
    - command: itk-cudasegmentation.watershed
      display_name: Watershed
    - command: itk-cudasegmentation.live_watershed
      display_name: Live watershed
    - command: itk-cudasegmentation.grow
      display_name: Region growing
    - command: itk-cudasegmentation.nuclei
      display_name: Nuclei
    - command: itk-cudasegmentation.raytrace
      display_name: Ray tracing
