#pragma once

long Doubled(long number);
