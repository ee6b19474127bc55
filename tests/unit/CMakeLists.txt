pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

file(GLOB tests CONFIGURE_DEPENDS *.c)
add_executable(unit-tests ${tests})
target_link_libraries(unit-tests PRIVATE engine fuzz-targets PkgConfig::CHECK)
# Every write to a control passes through the stand-in kernel of kernel.c.
target_link_options(unit-tests PRIVATE LINKER:--wrap=sysfs_write)
# test_schema.c sees each decoder's table of fields on its way into decode_fields().
target_link_options(unit-tests PRIVATE LINKER:--wrap=decode_fields)
target_compile_definitions(unit-tests PRIVATE
  SCHEMA_FILE="${PROJECT_SOURCE_DIR}/config/schema/power.yaml")

# The Python tests build this themselves. The target gives clang-tidy its compile command.
add_library(shortage OBJECT EXCLUDE_FROM_ALL ../lab/shortage.c)

add_test(NAME unit COMMAND unit-tests)
