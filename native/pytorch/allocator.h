// PyTorch's caching allocator, heard where it reports each block to PyTorch's own profiler.
#pragma once

namespace rocnb::pytorch {

// False if this PyTorch reports in a way that is not known.
bool follow_allocator(void* library);
void stop_following_allocator();

}  // namespace rocnb::pytorch
