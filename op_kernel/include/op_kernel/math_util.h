// Ops::Base::CeilDiv and its like, under the name that kernels include.
#pragma once

#include "kernel_operator.h"
#include "opkiln/integer_rounding.h"
