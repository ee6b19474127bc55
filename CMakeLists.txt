cmake_minimum_required(VERSION 3.18)
project(wattle VERSION 0.1.0 DESCRIPTION "CPU power manager for Kubernetes" LANGUAGES C)

option(WATTLE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WATTLE_TESTS "Build the unit tests" OFF)
option(WATTLE_FUZZ "Build the fuzzer; needs clang" OFF)
option(WATTLE_BENCH "Build the models that the benchmarks run" OFF)
option(WATTLE_WERROR "Treat compiler warnings as errors" ${WATTLE_TESTS})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  gnutls>=3.6.3 hwloc>=2.4 jansson>=2.13 libcurl>=7.77 libmicrohttpd libnghttp2 libprotobuf-c libseccomp
  libxxhash libzmq yaml-0.1 zlib)
# Not through pkg-config: its file for msgpack-c 6 names relative directories.
find_library(MSGPACK NAMES msgpack-c msgpackc REQUIRED)
find_program(PROTOC_C protoc-c REQUIRED)

add_compile_definitions(_GNU_SOURCE WATTLE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat-security -Wstrict-prototypes -Wvla
  -fstack-protector-strong $<$<BOOL:${WATTLE_WERROR}>:-Werror>)
# A switch on an enumeration names every value, so that a new value cannot fall into `default`.
add_compile_options(-Werror=switch -Werror=switch-enum)
# Binding everything before the fork also keeps the relocated pages shared between the workers.
add_link_options(LINKER:-z,relro,-z,now LINKER:--as-needed)
if(WATTLE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -O1)
  add_link_options(-fsanitize=address,undefined)
elseif(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()
if(WATTLE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

set(generated ${CMAKE_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/proto proto/*.proto)
list(TRANSFORM protos REPLACE "(.*)\\.proto" "${generated}/\\1.pb-c.c" OUTPUT_VARIABLE messages)
list(TRANSFORM protos PREPEND proto/ OUTPUT_VARIABLE proto_paths)
add_custom_command(
  OUTPUT ${messages}
  COMMAND ${PROTOC_C} --c_out=${generated} --proto_path=${CMAKE_SOURCE_DIR}/proto ${protos}
  DEPENDS ${proto_paths})

# The operator's built-in DaemonSet, as a C string.
set(daemon_set ${CMAKE_SOURCE_DIR}/config/agent-daemon-set.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${daemon_set})
file(READ ${daemon_set} daemon_set_hex HEX)
string(REGEX REPLACE ".." "\\\\x\\0" daemon_set_text ${daemon_set_hex})
file(CONFIGURE OUTPUT ${generated}/agent_daemon_set.h
  CONTENT "#define AGENT_DAEMON_SET_YAML \"@daemon_set_text@\"\n" @ONLY)

# Everything but main(), so that the tests link the very code that ships.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS common/*.c workers/*.c manager/*.c)
list(REMOVE_ITEM sources ${CMAKE_SOURCE_DIR}/manager/main.c)
add_library(engine STATIC ${sources} ${messages})
target_include_directories(engine PUBLIC include .)
target_include_directories(engine SYSTEM PUBLIC ${generated})
target_link_libraries(engine PUBLIC PkgConfig::LIBRARIES ${MSGPACK} m)

add_executable(wattle manager/main.c)
target_link_libraries(wattle PRIVATE engine)

include(packaging/install.cmake OPTIONAL)

if(WATTLE_TESTS OR WATTLE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(WATTLE_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(WATTLE_TESTS OR WATTLE_BENCH)
  foreach(benchmark latency rack)
    add_executable(${benchmark}-model bench/${benchmark}_model.c)
    target_link_libraries(${benchmark}-model PRIVATE engine)
  endforeach()
endif()
