cudaseg_sources(
  HOST chosen_backend.cpp image_source.cpp option_list.cpp segmenter.cpp segmenter_inputs.cpp table.cpp
    input/band_choice.cpp input/input_reader.cpp input/pixel_rules_cpu.cpp
  DISPATCH input/input_rules.cpp
  DEVICE input/pixel_rules.cu)
