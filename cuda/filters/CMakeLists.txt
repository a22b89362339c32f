add_subdirectory(gaussian)
