from api_coverage import COMMAND, PAGE, page
from declarations import Declarations

SOURCE = """
# 1 "/usr/include/foreign.h"
int Foreign();
# 1 "/sdk/a.h"
#define LOUD(x) x
#define OPKILN_OWN 1
namespace opkiln::sim { class Base { public: void Inherited(); private: void Hidden(); }; }
namespace AscendC {
template <typename T, bool kBig = (1 > 0)> void Call(const Box<T>& a, Site site = Site::Here()) { Inner(); }
enum class Mode : int { A, B };
constexpr int kTable[2] = {1, 2};
class Thing : public opkiln::sim::Base { void Secret(); public: Thing() : size_{1} {} int Size() const { return 1; }
int field = Make(); bool operator<(int) const; };
namespace Std { using std::get, std::tie; template <int kN> using Int = Constant<kN>; }
namespace detail { void Helper(); }
}
"""


def test_the_page_is_current():
    assert PAGE.read_text() == page(), f"{PAGE.name} is out of date; run: {COMMAND}"


def test_only_what_kernels_can_use_is_listed():
    found = Declarations(SOURCE, "/sdk")
    assert sorted(found.names) == ["Call", "LOUD", "Mode", "Std::Int", "Std::get", "Std::tie", "Thing", "kTable"]
    assert found.methods("Thing") == {"Inherited", "Size"}
