// Counts the pthread calls of every loaded module. While they are removed, nothing is in the way.
#pragma once

namespace rocnb::host::lock_hooks {

void install();
// To the libraries that were loaded since.
void extend();
void remove();

}  // namespace rocnb::host::lock_hooks
