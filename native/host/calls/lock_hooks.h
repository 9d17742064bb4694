// Counts the pthread calls of every loaded module. While they are removed, nothing is in the way.
#pragma once

namespace rocnb::host::lock_hooks {

// In a notebook's kernel, the library that carries its messages is left alone.
void install(bool in_kernel);
// To the libraries that were loaded since.
void extend();
void remove();

}  // namespace rocnb::host::lock_hooks
