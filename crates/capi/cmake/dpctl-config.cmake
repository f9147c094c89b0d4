# find_package(Dpctl), for projects that were written for dpctl.
include("${CMAKE_CURRENT_LIST_DIR}/anyq-config.cmake")
get_target_property(Dpctl_INCLUDE_DIR anyq::anyq INTERFACE_INCLUDE_DIRECTORIES)
set(Dpctl_INCLUDE_DIRS "${Dpctl_INCLUDE_DIR}")
set(Dpctl_VERSION 0.22.1)
