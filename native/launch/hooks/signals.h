// Sends the records out before a signal ends the program.
#pragma once

namespace rocnb::launch {

// Stands in for each default action that would. The program still sees the default.
void catch_ending_signals();

// Ends the process as that signal's default action does.
void end_by(int signal);

}  // namespace rocnb::launch
