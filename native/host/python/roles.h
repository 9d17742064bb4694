// Whose code a Python file is.
#pragma once

#include <string>
#include <string_view>

namespace rocnb::host {

enum class Role {
  kUser,
  kLibrary,    // an installed package
  kFramework,  // the standard library, PyTorch, Triton and the code that they generate
  kTool,       // rocnb and the notebook
};

// Where rocnb's Python files are. In a clone, or an editable install, that is not beside this
// library.
void set_package_folder(std::string folder);

Role role_of(std::string_view file);

// Inductor's cache may be anywhere, but it names its files by a hash.
bool is_from_inductor(std::string_view file);

// Whether this function is where a compiler of GPU code is entered.
bool compiles(std::string_view file, std::string_view function);

}  // namespace rocnb::host
