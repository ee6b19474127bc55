# The unit tests link the targets too, and replay the seeds.
file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
add_library(fuzz-targets OBJECT fuzz.c scenario.c ${targets})
target_include_directories(fuzz-targets PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(fuzz-targets INTERFACE FUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
target_link_libraries(fuzz-targets PUBLIC engine)

# Always declared, so that the linter knows how to compile it.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.c)
target_link_libraries(fuzzer PRIVATE fuzz-targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
