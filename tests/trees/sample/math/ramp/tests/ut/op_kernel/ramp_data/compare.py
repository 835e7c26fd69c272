import sys

import numpy as np

sys.exit(not np.array_equal(np.fromfile(sys.argv[1], np.int32), np.arange(8) * 3 + 1))
