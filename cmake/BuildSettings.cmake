# Compiler settings, the layout of the build folder, and the function that declares a folder's library.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# The static libraries are also linked into the shared ones that are loaded into users' programs.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# bin/warpgauge finds its other parts in ../lib/warpgauge.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(WARPGAUGE_PARTS_DIR ${PROJECT_BINARY_DIR}/lib/warpgauge)

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE_PROGRAM})
endif()

add_library(warpgauge_settings INTERFACE)
target_include_directories(warpgauge_settings INTERFACE ${PROJECT_SOURCE_DIR})
# Designated initialisers leave members out on purpose.
target_compile_options(warpgauge_settings INTERFACE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                                                    $<$<BOOL:${WARPGAUGE_WERROR}>:-Werror>)

if(WARPGAUGE_SANITIZE)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${WARPGAUGE_SANITIZE}> -fno-sanitize-recover=all -O1
                      -gline-tables-only -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${WARPGAUGE_SANITIZE})
endif()

# warpgauge_library(NAME DEPENDENCY...) makes warpgauge_NAME from every .cpp file under the current folder that no
# earlier target of the folder has.
function(warpgauge_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  get_directory_property(earlier_targets BUILDSYSTEM_TARGETS)
  foreach(earlier IN LISTS earlier_targets)
    get_target_property(taken ${earlier} SOURCES)
    list(REMOVE_ITEM sources ${taken})
  endforeach()
  add_library(warpgauge_${name} STATIC ${sources})
  target_link_libraries(warpgauge_${name} PUBLIC warpgauge_settings ${ARGN})
endfunction()

# warpgauge_never_hot(TARGET) builds a release of it with less optimisation, which is a quarter quicker.
function(warpgauge_never_hot target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# warpgauge_compile_by_folder(TARGET) compiles its files of each folder as one unit. Most of the time for a lone file
# goes on the headers of the standard library, the JSON library or Clang, and on their templates. The price is that two
# files of a folder cannot use one name for different things. Files with options of their own stay apart.
function(warpgauge_compile_by_folder target)
  get_target_property(wanted ${target} UNITY_BUILD)
  if(wanted STREQUAL "OFF")
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  get_target_property(base ${target} SOURCE_DIR)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${source} generated)
    get_source_file_property(joined ${source} TARGET_DIRECTORY ${target} UNITY_GROUP)
    if(source MATCHES "\\.cpp$" AND NOT generated AND NOT joined)
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_CODE_BEFORE_INCLUDE
                                             "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()

# warpgauge_one_unit(NAME FOLDER...) makes one unit of all that a target has under several folders.
function(warpgauge_one_unit name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
endfunction()

# warpgauge_targets_under(FOLDER VARIABLE) lists every target of FOLDER and the folders under it.
function(warpgauge_targets_under folder variable)
  get_directory_property(found DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    warpgauge_targets_under(${child} further)
    list(APPEND found ${further})
  endforeach()
  set(${variable} ${found} PARENT_SCOPE)
endfunction()
