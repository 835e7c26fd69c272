#include "op_host/doubling.h"

long Doubled(long number) { return 2 * number; }
