"""Tests written for CANN's CPU build define the SIMT built-ins that it lacks."""

from snippets import Snippets, on_950

kernels = Snippets(
    "simt_stand_ins",
    """
    #include "simt_api/asc_simt.h"

    static inline unsigned int __umulhi(unsigned int, unsigned int) { return 7; }
    inline int min(int, int) { return 8; }
    """,
)
own = kernels.kernel(
    'printf("%d %d %d %d %d", __umulhi(1u, 1u), min(1, 2), __mulhi(1 << 30, 8), max(1, 2), cce::dim3{5}.x);'
)


@on_950
def test_a_sources_own_function_takes_the_place_of_a_built_in(run):
    assert run(own) == "7 8 2 2 5"
