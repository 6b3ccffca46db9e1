# The plugin wick-cuda.so. Nothing depends on it: without it, Wick runs on the CPU.

find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_FOUND)
  message(STATUS "Not building the GPU backend: no CUDA Toolkit 12 or later was found")
  return()
endif()

# cuDNN may also come from pip. Its folders there hold nothing of another project's.
string(REPLACE ":" ";" named "$ENV{WICK_CUDA_PATH}")
get_filename_component(toolkit ${CUDAToolkit_BIN_DIR} DIRECTORY)
list(APPEND named ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_DIR} ${toolkit})
set(hints)
foreach(root ${named} $ENV{WICK_PYTHON_PREFIX} $ENV{VIRTUAL_ENV} $ENV{CONDA_PREFIX} $ENV{HOME}/.local
             /usr/local)
  if(root IN_LIST named)
    list(APPEND hints ${root})
  endif()
  file(GLOB found ${root}/cudnn ${root}/nvidia/cudnn ${root}/lib*/python3*/*-packages/nvidia/cudnn)
  list(APPEND hints ${found})
endforeach()
find_path(WICK_CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${hints} PATH_SUFFIXES include)  # New in cuDNN 9.
find_library(WICK_CUDNN_LIBRARY NAMES libcudnn.so.9 HINTS ${hints} PATH_SUFFIXES lib)
if(NOT WICK_CUDNN_INCLUDE_DIR OR NOT WICK_CUDNN_LIBRARY)
  message(STATUS "Not building the GPU backend: cuDNN 9 was not found")
  return()
endif()

# Machine code from Turing to Blackwell, and PTX of 8.0, which the driver compiles for any other.
if(CMAKE_CUDA_ARCHITECTURES STREQUAL "75-real;80")
  unset(CMAKE_CUDA_ARCHITECTURES CACHE)  # The default of release 0.1.0, which a cache may hold.
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80 90-real)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND CMAKE_CUDA_ARCHITECTURES 100-real 120-real)
  endif()
endif()
if(NOT DEFINED ENV{CUDACXX})
  set(ENV{CUDACXX} ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "Not building the GPU backend: nvcc does not work with this C++ compiler")
  unset(CMAKE_CUDA_COMPILER CACHE)  # So that the next configuration tries again.
  return()
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
enable_language(CUDA)

get_filename_component(cudnn_folder ${WICK_CUDNN_LIBRARY} DIRECTORY)
set(WICK_CUDA_MAJOR ${CUDAToolkit_VERSION_MAJOR} PARENT_SCOPE)
set(WICK_CUDA_FOLDERS "\"${CUDAToolkit_LIBRARY_DIR}\",\"${cudnn_folder}\"" PARENT_SCOPE)

add_library(wick_cuda_headers INTERFACE)
target_include_directories(wick_cuda_headers SYSTEM INTERFACE
  ${WICK_CUDNN_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
# Thrust is in cccl/ from CUDA 13 on.
foreach(folder ${CUDAToolkit_INCLUDE_DIRS})
  if(EXISTS ${folder}/cccl)
    target_include_directories(wick_cuda_headers SYSTEM INTERFACE ${folder}/cccl)
  endif()
endforeach()
target_link_libraries(wick_cuda_headers INTERFACE wick_base ${WICK_CUDNN_LIBRARY} ${CMAKE_DL_LIBS})

# All but the kernels. The tests link these very objects to a stand-in for the device.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(wick_cuda_host OBJECT ${sources})
set_target_properties(wick_cuda_host PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(wick_cuda_host PUBLIC wick_cuda_headers)

wick_plugin(cuda COMPONENT cuda kernels/kernels.cu)
target_link_libraries(wick_cuda PRIVATE wick_cuda_host CUDA::cudart CUDA::cublas)
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  # These versions do not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(flags --threads=0 --extended-lambda --expt-relaxed-constexpr --Werror=cross-execution-space-call)
if(WICK_WERROR)
  list(APPEND flags --Werror=all-warnings)
endif()
target_compile_options(wick_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
# These apply to host code, which here only launches. Device code is always optimised.
foreach(type DEBUG RELEASE RELWITHDEBINFO MINSIZEREL)
  set(CMAKE_CUDA_FLAGS_${type} "-O1 -DNDEBUG")
endforeach()
