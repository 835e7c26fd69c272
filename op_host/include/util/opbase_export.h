#pragma once

// Marks what CANN's shared libraries export. Here an operator's library exports only its C interface.
#define OPBASE_API
