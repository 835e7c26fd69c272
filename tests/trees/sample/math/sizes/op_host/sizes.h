#pragma once

long WholeBlocks(long elements);
