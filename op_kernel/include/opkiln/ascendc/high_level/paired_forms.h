// Read twice, as are these: see opkiln/ascendc/high_level.h.
#include "opkiln/ascendc/high_level/arrangement_forms.h"
#include "opkiln/ascendc/high_level/normalization_forms.h"
#include "opkiln/ascendc/high_level/pointwise_forms.h"
#include "opkiln/ascendc/high_level/quantization_forms.h"
#include "opkiln/ascendc/high_level/softmax_forms.h"
