cmake_minimum_required(VERSION 3.21)
project(rocnb LANGUAGES CXX)

option(ROCNB_WERROR "Treat compiler warnings as errors" OFF)
option(ROCNB_PYTHON "Build the Python module" ON)
option(ROCNB_STATIC_LIBSTDCXX "Give each library a private libstdc++, for a portable wheel" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
# Each library compiles as one unit, which is several times quicker. Its files share private names.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_INSTALL_RPATH "$ORIGIN")
add_compile_options(-Wall -Wextra $<$<BOOL:${ROCNB_WERROR}>:-Werror>)
include_directories(native)

if(ROCNB_STATIC_LIBSTDCXX)
  # A preloaded library must neither choose the process's libstdc++ nor stand in for it. libgcc_s
  # stays shared: a thread's cancellation, or an exception, has to pass through our hooks.
  add_link_options(-static-libstdc++ LINKER:--exclude-libs,ALL LINKER:--gc-sections)
  # pybind11 shares its state among modules with one tag, and takes them to share a libstdc++.
  add_compile_definitions(PYBIND11_COMPILER_TYPE="_rocnb")
endif()

find_package(Threads REQUIRED)

# Each library is every source in its folders. None may unload: runtimes keep pointers into them.
function(rocnb_library name)
  list(TRANSFORM ARGN REPLACE ".+" "native/\\0/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} SHARED ${sources})
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
  install(TARGETS ${name} LIBRARY DESTINATION rocnb)
endfunction()

rocnb_library(rocnb_collector collector collector/* cuda cuda/* host host/* pytorch rocm rocm/*)
target_link_options(rocnb_collector PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/native/collector/exports.map)

rocnb_library(rocnb_launch launch launch/hooks)
target_link_libraries(rocnb_launch PRIVATE rocnb_collector)

rocnb_library(rocnb_tool tool)
target_link_libraries(rocnb_tool PRIVATE rocnb_collector)

rocnb_library(rocnb_sim sim sim/hardware sim/rocr sim/sdk)
rocnb_library(roctx64_sim sim/legacy)
set_target_properties(rocnb_sim roctx64_sim PROPERTIES CXX_VISIBILITY_PRESET hidden)

foreach(library rocnb_launch rocnb_sim)
  target_link_options(${library} PRIVATE
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/native/private_std.map)
endforeach()

if(ROCNB_PYTHON)
  set(PYBIND11_FINDPYTHON ON)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB bindings CONFIGURE_DEPENDS native/bindings/*.cpp)
  pybind11_add_module(_native MODULE NO_EXTRAS ${bindings})
  target_link_libraries(_native PRIVATE rocnb_collector)
  install(TARGETS _native LIBRARY DESTINATION rocnb)
endif()

if(SKBUILD_DATA_DIR)
  install(DIRECTORY labextension/prebuilt/
          DESTINATION ${SKBUILD_DATA_DIR}/share/jupyter/labextensions/rocnb)
endif()
