if(WIN32)
  cudaseg_sources(HOST windows.cpp)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  cudaseg_sources(HOST posix.cpp linux.cpp)
else()
  message(FATAL_ERROR "CudaSegmentation runs on Linux and Windows. For ${CMAKE_SYSTEM_NAME}, "
    "${CMAKE_CURRENT_SOURCE_DIR} needs a file in place of linux.cpp.")
endif()
