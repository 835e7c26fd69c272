#pragma once

struct EchoData {
    float seen[10];
    int extras;
};
