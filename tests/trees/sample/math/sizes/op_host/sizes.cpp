#include "sizes.h"

long WholeBlocks(long elements) { return (elements + 7) / 8 * 8; }
