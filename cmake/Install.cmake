# What `cmake --install` and the Debian packages hold.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_target(bitsift_manual ALL VERBATIM
  COMMAND bitsift manual > ${generated}/bitsift.1
  COMMAND bitsift completions bash > ${generated}/bitsift
  COMMAND bitsift completions zsh > ${generated}/_bitsift)
write_basic_package_version_file(${generated}/bitsift-config-version.cmake COMPATIBILITY SameMinorVersion)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/bitsift)
install(TARGETS bitsift)
install(TARGETS bitsift_shared EXPORT bitsift INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/bitsift TYPE INCLUDE)
install(EXPORT bitsift NAMESPACE bitsift:: FILE bitsift-config.cmake DESTINATION ${package_folder})
install(FILES ${generated}/bitsift-config-version.cmake DESTINATION ${package_folder})
install(FILES ${generated}/bitsift.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/bitsift DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${generated}/_bitsift DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# A package of its own, so that the first needs no MPI.
if(TARGET bitsift-mpi)
  set_target_properties(bitsift-mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS bitsift-mpi COMPONENT mpi)
  set(mpi_component mpi)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_COMPONENTS_ALL main ${mpi_component})
set(CPACK_PACKAGE_CONTACT "The bitsift project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "exact answers about the keys in files far larger than memory")
set(CPACK_PACKAGE_DESCRIPTION "Finds the most frequent, distinct and shared keys of logs, tables and lists,
inside a fixed memory budget.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME bitsift)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
