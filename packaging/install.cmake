# `cmake --install`, and a .deb from `cpack`.
include(GNUInstallDirs)
set(packaging ${CMAKE_CURRENT_LIST_DIR})

install(TARGETS wattle)
install(FILES ${packaging}/wattle.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
install(FILES ${packaging}/wattle.bash RENAME wattle
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Not LIBDIR: systemd looks in lib/ on every architecture.
install(FILES ${packaging}/wattle.service DESTINATION lib/systemd/system)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/config/examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/config/chart/presets
  DESTINATION ${CMAKE_INSTALL_DATADIR}/wattle)
# kubectl finds its plugins by name.
file(CREATE_LINK wattle ${PROJECT_BINARY_DIR}/kubectl-wattle SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/kubectl-wattle DESTINATION ${CMAKE_INSTALL_BINDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Wattle project")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Sets the frequency, energy preference, idle states and uncore clock of a
machine's CPUs from power.intel.com/v1 manifests, with or without a cluster.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${packaging}/debian/postinst ${packaging}/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
