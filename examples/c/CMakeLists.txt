# cmake -S . -B build -Danyq_DIR="$(python -m anyq --cmakedir)" && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(anyq_examples C)

find_package(anyq 0.1 REQUIRED)

foreach(name devices saxpy dpnp_backend)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE anyq::anyq)
endforeach()
