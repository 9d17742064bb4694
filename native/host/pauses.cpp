// Writes down when recording stops and starts, so that a pause is not taken for idle time.
#include "collector/clock.h"
#include "collector/collector.h"
#include "host/records.h"

namespace rocnb::host {
namespace {

class Pauses : public Source {
  void start(const Settings&) override {}
  void stop() override {}
  void gate(Session& session) override {
    if (!session.closed()) session.keep(GateRecord{now_ns()});
  }
};

const bool added_pauses = (collector::add_source(*new Pauses), true);

}  // namespace
}  // namespace rocnb::host
