# What is installed beside the programs, the portable archive, and the .deb.

configure_file(resources/wick.1.in wick.1.frame @ONLY)
add_custom_command(OUTPUT wick.1.gz
  COMMAND write_manual wick.1.frame wick.1
  COMMAND gzip -9nfk wick.1
  BYPRODUCTS wick.1
  DEPENDS write_manual ${CMAKE_CURRENT_BINARY_DIR}/wick.1.frame)
add_custom_command(OUTPUT wick.bash COMMAND write_completion wick.bash DEPENDS write_completion)
add_custom_target(manual ALL DEPENDS wick.1.gz wick.bash)
add_dependencies(app manual)

install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wick.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wick.bash RENAME wick
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md CONTRIBUTING.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/wick)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/wick RENAME copyright)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/wick)

if(TARGET wick-gui)
  add_dependencies(app wick-gui)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wick.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
          RENAME wick-gui.1.gz)
  install(FILES resources/wick.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
  install(FILES resources/wick-mime.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages
          RENAME wick.xml)
  install(FILES resources/icons/wick.svg
          DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
endif()

add_custom_target(archive
  COMMAND ${PROJECT_SOURCE_DIR}/cmake/archive.sh ${PROJECT_BINARY_DIR}
          wick-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR} ${PROJECT_BINARY_DIR}
  USES_TERMINAL)
add_dependencies(archive app)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME wick)
set(CPACK_PACKAGE_CONTACT "The Wick authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "inspect, trim and convert Torch7 and PyTorch models")
set(CPACK_PACKAGE_DESCRIPTION
"Wick opens Torch7 and PyTorch checkpoints with no Torch or GPU. It shows where
every byte goes and what is shared, clears state, converts GPU models for the
CPU, runs the result against the original, and exports to ONNX, safetensors
and HDF5.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Loaded at run time, so no library names it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS qt6-qpa-plugins)
# Without the component `cuda`: its libraries come from NVIDIA, and no distribution's package
# could be named as a dependency.
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};Wick;Unspecified;/")
include(CPack)
